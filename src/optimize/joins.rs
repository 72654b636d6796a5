//! What kind of join a select is. Its shape decides, and what becomes of its rows.

use hashbrown::{HashMap, HashSet};

use super::Root;
use super::attributes::Attributes;
use super::query::{Atom, Clause, Query};
use crate::plan::{Expr, Function, Measure, Op, Plan};

/// What takes a join's rows.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// They are inner lists, one for each segment.
    Lists,
    /// They are folded by key as they are found.
    Totals,
    /// Only which of them exist matters.
    Set,
}

/// The joins in each node that has any. `nodes` has each after its inputs.
pub(super) fn joins(
    roots: &[Root],
    nodes: &[&Plan],
    attributes: &Attributes,
) -> HashMap<Plan, Vec<&'static str>> {
    let mut uses: HashMap<Plan, Use> =
        roots.iter().filter(|root| root.is_nested).map(|root| (root.plan.clone(), Use::Lists)).collect();
    let mut joins = HashMap::new();
    for &node in nodes.iter().rev() {
        let own = uses.get(node).copied();
        let of_inputs = match &node.op {
            Op::Reduce(reduction) if reduction.folds.is_empty() => Some(Use::Set),
            Op::Reduce(reduction) if reduction.keys > 0 => Some(Use::Totals),
            Op::Window(window) if matches!(window.measure, Measure::Running { .. }) => {
                joins.insert(node.clone(), vec!["group join"]);
                None
            }
            Op::Window(window) if window.segment > 0 => Some(Use::Lists),
            Op::Union => own,
            Op::Select(_) => {
                joins.insert(node.clone(), joins_in(&Query::of(node), own, attributes));
                own.filter(|_| node.as_projection().is_some())
            }
            _ => None,
        };
        // Rows that are an inner list are built, whatever else reads them.
        for (input, new) in node.inputs.iter().filter_map(|input| Some((input, of_inputs?))) {
            let known = uses.entry(input.clone()).or_insert(new);
            *known = if new == Use::Lists { new } else { *known };
        }
    }
    joins
}

fn joins_in(query: &Query, used_as: Option<Use>, attributes: &Attributes) -> Vec<&'static str> {
    let is_one_row = |atom: &Atom| attributes.is_keyed_by(&atom.input, |_| false);
    let atoms: Vec<&Atom> = query.atoms.iter().filter(|atom| !is_one_row(atom)).collect();
    let only_tests = |atom: &&&Atom| {
        let is_shared = |variable: usize| query.matches_of(variable) > 1;
        attributes.is_keyed_by(&atom.input, |column| is_shared(atom.variables[column]))
            && atom.variables.iter().all(|&variable| is_shared(variable) || !query.reads(variable))
    };
    let gives_the_output = |atom: &&Atom| {
        query.output.iter().flat_map(|value| value.variables()).all(|read| atom.variables.contains(&read))
    };
    let tests = atoms.iter().filter(only_tests).count();
    let is_equality =
        |clause: &Clause| matches!(clause.as_filter().and_then(Expr::as_call), Some((Function::Equal, _)));
    let inner =
        if atoms.len() < 2 || are_linked(query, &atoms, is_equality) { "hash join" } else { "theta join" };
    let mut joins = match used_as {
        _ if atoms.len() < 2 => Vec::new(),
        _ if !are_linked(query, &atoms, |_| true) => vec!["product"],
        Some(Use::Lists) => vec!["nest join"],
        Some(Use::Totals) => vec!["group join"],
        Some(Use::Set) if atoms.iter().any(gives_the_output) => vec!["semi join"],
        _ if tests == 0 => vec![inner],
        _ if tests + 1 < atoms.len() => vec![inner, "semi join"],
        _ => vec!["semi join"],
    };
    if query.clauses.iter().any(|clause| clause.input.is_some()) {
        joins.push("anti join");
    }
    joins
}

/// Whether shared variables and the conditions that `counts` accepts tie all the atoms together.
fn are_linked(query: &Query, atoms: &[&Atom], counts: impl Fn(&Clause) -> bool) -> bool {
    // For each variable, the columns that its value depends on.
    let mut sources: Vec<Vec<usize>> = vec![Vec::new(); query.variables.len()];
    atoms.iter().flat_map(|atom| &atom.variables).for_each(|&variable| sources[variable] = vec![variable]);
    let mut ties: Vec<Vec<usize>> = atoms.iter().map(|atom| atom.variables.clone()).collect();
    for clause in &query.clauses {
        let read: HashSet<usize> =
            clause.step.reads().iter().flat_map(|&read| sources[read].clone()).collect();
        match clause.step.binds() {
            Some(variable) => sources[variable] = read.into_iter().collect(),
            None => ties.extend(counts(clause).then(|| read.into_iter().collect())),
        }
    }
    let mut reached: HashSet<usize> = ties.swap_remove(0).into_iter().collect();
    while let Some(next) = ties.iter().position(|tie| tie.iter().any(|variable| reached.contains(variable))) {
        reached.extend(ties.swap_remove(next));
    }
    atoms.iter().all(|atom| atom.variables.iter().any(|variable| reached.contains(variable)))
}
