//! Finds the cycles in a join.

mod conditions;

use super::attributes::Attributes;
use super::edge_body::is_id_type;
use super::query::{Atom, Query};
use super::rewrites::remove_reduce;
use super::{as_matrices, kernel_node, map_bodies, repeat_terms};
use crate::plan::{Constraint, Expr, Function, Intersect, Kernel, Op, Plan, Reduction};
use crate::storage::{Type, Value, sorted_set};

/// Under an aggregate, the matches need only be counted.
pub(super) fn count_cycles(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let reduced = map_bodies(plan, |body| counted_body(plan, body, reduction, attributes))?;
    // Counts by the table's own key are its rows already.
    Some(remove_reduce(&reduced, attributes).unwrap_or(reduced))
}

/// Anywhere else, they are listed.
pub(super) fn list_cycles(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?;
    let (query, _) = intersect(plan, Query::of(plan), true, attributes)?;
    Some(query.into_plan(attributes))
}

fn counted_body(plan: &Plan, body: &Plan, reduction: &Reduction, attributes: &Attributes) -> Option<Plan> {
    let (mut query, count) = intersect(plan, Query::of(body), false, attributes)?;
    repeat_terms(&mut query, &count, reduction, plan)?;
    Some(query.into_plan(attributes))
}

/// The query with its cyclic atoms replaced by one kernel, and the number of matches that
/// each row of that kernel stands for.
fn intersect(plan: &Plan, mut query: Query, lists: bool, attributes: &Attributes) -> Option<(Query, Expr)> {
    let mut cyclic = take_cyclic_atoms(&mut query, attributes)?;
    let vertices = sorted_set(cyclic.iter().flat_map(|atom| &atom.variables[..2]).copied());
    let number = |variable: usize| vertices.binary_search(&variable).ok();
    let constraint = |comparison: (&Function, usize, usize)| match comparison {
        (Function::Less, left, right) if left != right => {
            Some(Constraint::Less(number(left)?, number(right)?))
        }
        (Function::NotEqual, left, right) if left != right => {
            Some(Constraint::NotEqual(number(left)?, number(right)?))
        }
        _ => None,
    };
    let mut general = query.emptied();
    general.clauses = query
        .clauses
        .extract_if(.., |clause| clause.as_comparison().and_then(constraint).is_some())
        .collect();
    let needed = |query: &Query| {
        let is_needed = |&variable: &usize| lists || query.matches_of(variable) > 0 || query.reads(variable);
        Vec::from_iter(vertices.iter().copied().filter(is_needed))
    };
    // Counts by one vertex are few, and can be filtered afterwards.
    if needed(&query).len() > 1 {
        conditions::move_into_edges(&mut query, &mut cyclic, attributes);
    }
    let mut kept = needed(&query);
    general.atoms = cyclic.clone();
    let description = Intersect {
        variables: vertices.len(),
        edges: cyclic
            .iter()
            .filter_map(|atom| Some([number(atom.variables[0])?, number(atom.variables[1])?]))
            .collect(),
        constraints: general
            .clauses
            .iter()
            .filter_map(|clause| constraint(clause.as_comparison()?))
            .collect(),
        group_by: kept.iter().copied().filter_map(number).collect(),
        names: vertices.iter().map(|&vertex| query.names.get(vertex).cloned()).collect(),
    };
    general.output = kept
        .iter()
        .map(|&variable| query.variable(variable))
        .chain([Expr::Constant(Value::Long(1))])
        .collect();
    let general = general.into_plan(attributes).reduce(Reduction::count(kept.len()));
    let matrices = cyclic
        .iter()
        .map(|atom| if atom.variables.len() == 2 { atom.input.clone() } else { atom.input.project([0, 1]) });
    let origin = plan.origin_of_step();
    let input =
        kernel_node(Kernel::Intersect(description), &general.with_origin(origin), as_matrices(matrices));
    let count = query.new_variable(Type::Long);
    kept.push(count);
    query.atoms.insert(0, Atom { input, variables: kept });
    let count = query.variable(count);
    Some((query, count))
}

/// Removes and returns the edge atoms that lie on or between cycles of three or more variables.
fn take_cyclic_atoms(query: &mut Query, attributes: &Attributes) -> Option<Vec<Atom>> {
    let is_edge = |atom: &&Atom| {
        let [source, target, ref rest @ ..] = atom.variables[..] else { return false };
        let properties = attributes.of(&atom.input);
        let is_function = properties.key.as_ref().is_some_and(|key| key.len() < 2);
        source != target
            && query.variables[source] == query.variables[target]
            && is_id_type(&query.variables[source])
            && rest.iter().all(|&other| query.ignores(other))
            && attributes.is_keyed_by(&atom.input, |column| column < 2)
            && !is_function
            && !attributes.is_recursive(&atom.input)
    };
    let mut cyclic: Vec<Atom> = query.atoms.iter().filter(is_edge).cloned().collect();
    while let Some(leaf) = cyclic
        .iter()
        .flat_map(|atom| &atom.variables[..2])
        .copied()
        .find(|&end| has_one_neighbor(end, &cyclic))
    {
        cyclic.retain(|atom| !atom.variables[..2].contains(&leaf));
    }
    let ty = &query.variables[cyclic.first()?.variables[0]];
    cyclic.iter().all(|atom| query.variables[atom.variables[0]] == *ty).then_some(())?;
    query.atoms.retain(|atom| !cyclic.contains(atom));
    Some(cyclic)
}

fn has_one_neighbor(variable: usize, atoms: &[Atom]) -> bool {
    let pairs = atoms.iter().map(|atom| &atom.variables[..2]).filter(|ends| ends.contains(&variable));
    let mut neighbors = pairs.flatten().filter(|&&end| end != variable);
    neighbors.next().is_some_and(|first| neighbors.all(|other| other == first))
}
