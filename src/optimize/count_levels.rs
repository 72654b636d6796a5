//! Gives an aggregate over the distances from many sources a count for each level, where it reads no vertex.

use super::attributes::Attributes;
use super::edge_body::{inlined, is_id_type};
use super::query::{Atom, Query};
use super::{as_matrices, count_as, kernel_node, map_bodies};
use crate::plan::{Expr, Extreme, Fold, Function, Kernel, Levels, Op, Plan, Reduction, Role, Scope};

pub(super) fn count_levels(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    (!attributes.is_recursive(plan)).then_some(())?;
    map_bodies(plan, |body| {
        let mut query = Query::of(body);
        let mut searches = (0..query.atoms.len()).flat_map(|atom| [(atom, 0), (atom, 1)]);
        let (atom, origin, (input, levels)) = searches.find_map(|(atom, origin)| {
            let Atom { input, variables } = &query.atoms[atom];
            variables.get(1 - origin).filter(|&&vertex| query.ignores(vertex))?;
            Some((atom, origin, levels_of(input, origin, attributes)?))
        })?;
        let count = query.new_variable(input.schema[2].clone());
        let [origin, depth] = [origin, 2].map(|column| query.atoms[atom].variables[column]);
        query.atoms[atom] = Atom { input, variables: vec![origin, depth, count] };
        let count = query.variable(count);
        for (fold, column) in reduction.placed_folds() {
            let (term, ty) = (&mut query.output[column], &plan.schema[column]);
            let count = count_as(count.clone(), ty, plan);
            // With terms of one sign, a product overflows only if the total does.
            let is_of_one_sign = levels.first >= 0
                && term.variables() == [depth]
                && plan.inputs[0] == *body
                && is_a_copy(term);
            let product = || {
                Expr::call(
                    Function::Multiply,
                    vec![term.clone(), count.clone()],
                    ty.clone(),
                    plan.origin.as_ref().and_then(|it| it.span.clone()),
                )
            };
            *term = fold
                .repeated(term, count.clone())
                .or_else(|| (*fold == Fold::Sum && is_of_one_sign).then(product))?;
        }
        Some(query.into_plan(attributes).with_origin(body.origin.clone()))
    })
}

fn is_a_copy(term: &Expr) -> bool {
    matches!(term.as_call(), None | Some((Function::Cast, [Expr::Variable(..)])))
}

/// If `table` is the least depth of each vertex from each `origin`, a kernel that counts the vertices at each depth.
fn levels_of(table: &Plan, origin: usize, attributes: &Attributes) -> Option<(Plan, Levels)> {
    let fixpoint = table.inputs.first().filter(|_| table.op == Op::Output(0))?;
    let (Op::Fixpoint { scope, reductions }, [seed, step]) = (&fixpoint.op, &fixpoint.inputs[..]) else {
        return None;
    };
    let is_depth = reductions[..] == [Reduction { keys: 2, folds: vec![Fold::best(Extreme::Min)] }];
    (is_depth && table.schema[2].is_integer() && table.schema[..2].iter().all(is_id_type)).then_some(())?;
    let first = same(seed.branches().iter().map(|body| small_integer(&body.as_select()?.output[2])))?;
    let steps = step.branches().iter().map(|body| edge_step(body, *scope, origin, attributes));
    let (edges, steps): (Vec<_>, Vec<_>) = steps.collect::<Option<Vec<_>>>()?.into_iter().unzip();
    let (step, filter) = same(steps.into_iter().map(Some))?;
    let levels = Levels { first, step, filter };
    let name = table.origin_of_step().or_else(|| fixpoint.origin_of_step());
    let counts =
        table.map(vec![table.column(origin), table.column(2), Fold::ONE]).reduce(Reduction::count(2));
    let edges = Plan::union(edges.first()?.schema.clone(), edges);
    let operands = as_matrices([edges]).chain([(Role::Seeds, seed.project([origin, 1 - origin]).distinct())]);
    Some((kernel_node(Kernel::Levels(levels.clone()), &counts.with_origin(name), operands), levels))
}

/// The edges that a body follows, what it adds to the depth, and its condition on the depth that it starts from.
fn edge_step(
    body: &Plan,
    scope: Scope,
    origin: usize,
    attributes: &Attributes,
) -> Option<(Plan, (i32, Option<Expr>))> {
    let mut edges = inlined(body);
    let recursive =
        Vec::from_iter(edges.atoms.extract_if(.., |atom| attributes.of(&atom.input).scopes.contains(&scope)));
    let [Atom { input, variables }] = &recursive[..] else { return None };
    matches!(input.op, Op::Variable { .. }).then_some(())?;
    let (source, from, depth) = (variables[origin], variables[1 - origin], variables[2]);
    let output = std::mem::take(&mut edges.output);
    let step = match output[2].as_call()? {
        (Function::Add, [Expr::Variable(own, _), step] | [step, Expr::Variable(own, _)]) if *own == depth => {
            small_integer(step)?
        }
        _ => return None,
    };
    let bounds =
        edges.clauses.extract_if(.., |clause| clause.as_filter().is_some() && clause.step.reads() == [depth]);
    let filter = Expr::all(bounds.filter_map(|clause| Some(clause.as_filter()?.renumber(|_| 0))));
    let to = output[1 - origin].as_variable()?;
    edges.output = vec![edges.variable(from), edges.variable(to)];
    let fits = step > 0
        && source != depth
        && output[origin].as_variable() == Some(source)
        && [source, depth].iter().all(|&own| edges.matches_of(own) == 0 && !edges.reads(own))
        // The edges are found once for all searches, so they must be a table already, and must not fail.
        && edges.atoms.iter().any(|atom| atom.variables.contains(&from) && atom.variables.contains(&to))
        && edges.atoms.iter().filter(|atom| !attributes.is_keyed_by(&atom.input, |column| column == 0)).count() <= 1
        && edges.clauses.iter().all(|clause| !clause.can_fail() && clause.step.binds().is_none());
    fits.then(|| (edges.into_plan(attributes), (step, filter)))
}

fn small_integer(value: &Expr) -> Option<i32> {
    if let Expr::Constant(value) = value { value.as_i64()?.try_into().ok() } else { None }
}

/// The value that they all have.
fn same<T: PartialEq>(mut values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)?
}
