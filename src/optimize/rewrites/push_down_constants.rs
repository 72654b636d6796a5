//! Predicate pushdown: moves `column == constant` into the reduction or recursion that it reads, as magic
//! sets would.
//!
//! A query about one key then computes that key's rows, and not the whole table.

use crate::optimize::attributes::{Attributes, pinned_variable};
use crate::optimize::query::{Atom, Query};
use crate::optimize::reachability::Reachability;
use crate::plan::{Expr, Op, Plan, Reduction, Scope, Select};

pub(super) fn push_down_constants(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select().filter(|select| !select.steps.is_empty())?;
    let mut query = Query::of(plan);
    let (clause, atom, restricted) = query.clauses.iter().enumerate().find_map(|(index, clause)| {
        let condition = clause.as_filter().filter(|condition| !condition.can_fail())?;
        let variable = pinned_variable(condition)?;
        query.atoms.iter().enumerate().find_map(|(at, Atom { input, variables })| {
            let column = variables.iter().position(|&other| other == variable)?;
            Some((index, at, restricted(input, column, condition.renumber(|_| column), attributes)?))
        })
    })?;
    query.clauses.remove(clause);
    query.atoms[atom].input = restricted;
    Some(query.into_plan(attributes))
}

/// The rows of `table` that meet `condition`, which reads only `column`, if they cost less than all.
fn restricted(table: &Plan, column: usize, condition: Expr, attributes: &Attributes) -> Option<Plan> {
    let filtered = |rows: &Plan| {
        let parts = rows
            .branches()
            .iter()
            .map(|part| part.filter(condition.clone()).with_origin(part.origin.clone()));
        Plan::union(rows.schema.clone(), parts.collect())
    };
    let is_view =
        |part: &Plan| matches!(&Query::of(part).atoms[..], [only] if attributes.of(&only.input).graph_edges);
    let (inner, is_private) = (table.inputs.first()?, attributes.has_one_use(table));
    match (&table.op, &inner.op, &inner.inputs[..]) {
        // One vertex's edges cost next to nothing, and a filter on the weight is the kernels' to apply.
        (Op::Reduce(reduction), Op::Union, [a, b]) if is_view(a) && is_view(b) => {
            (column < reduction.keys.min(2)).then(|| table.with_inputs(vec![filtered(inner)]))
        }
        _ if !is_private => None,
        (Op::Reduce(reduction), ..) if column < reduction.keys => {
            Some(table.with_inputs(vec![filtered(inner)]))
        }
        (Op::Output(_), Op::Fixpoint { scope, reductions }, [seeds, steps])
            if attributes.has_one_use(inner) =>
        {
            let fixpoint = if column < reductions[0].keys && carries(steps, column, *scope, attributes) {
                inner.with_inputs(vec![filtered(seeds), steps.clone()])
            } else {
                let paths = Reachability::of(table, attributes).filter(|paths| paths.anchors.is_none())?;
                search(filtered(&paths.edges), &paths.edges, column).with_origin(inner.origin.clone())
            };
            Some(table.with_inputs(vec![fixpoint]))
        }
        _ => None,
    }
}

/// Whether each step gives a column the value that it has in all the recursive rows that it reads.
fn carries(steps: &Plan, column: usize, scope: Scope, attributes: &Attributes) -> bool {
    steps.branches().iter().map(Query::of).all(|step| {
        let is_recursive = |atom: &&Atom| attributes.of(&atom.input).scopes.contains(&scope);
        let agrees = |atom: &Atom| {
            matches!(atom.input.op, Op::Variable { .. })
                && step.output[column].as_variable() == Some(atom.variables[column])
        };
        let mut atoms = step.atoms.iter().filter(is_recursive).peekable();
        atoms.peek().is_some() && atoms.all(agrees)
    })
}

/// A recursion that lengthens the paths `seeds` by `edges`, at the end that is not `fixed`.
fn search(seeds: Plan, edges: &Plan, fixed: usize) -> Plan {
    let (scope, ty) = (Scope::fresh(), &edges.schema[0]);
    let mut inputs =
        vec![Plan::new(Op::Variable { scope, index: 0 }, Vec::new(), edges.schema.clone()), edges.clone()];
    inputs.rotate_left(fixed);
    let output = [0, 2].map(|end| Expr::Variable(end, ty.clone())).into();
    let step = Select {
        variables: vec![ty.clone(); 3],
        atoms: vec![vec![0, 1], vec![1, 2]],
        output,
        ..Select::default()
    };
    let op = Op::Fixpoint { scope, reductions: vec![Reduction::distinct(2)] };
    Plan::new(op, vec![seeds, Plan::select(step, inputs)], Vec::new())
}
