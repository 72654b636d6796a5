//! The ways in which a loop's condition says "while the table changes".

use crate::optimize::edge_body::inlined;
use crate::optimize::query::{Atom, Query};
use crate::plan::{Expr, Function, Op, Plan, Reduction, Step};

/// What a count is of.
#[derive(Clone, Copy, PartialEq)]
enum Counted {
    Old,
    New,
    /// The rows of the new table that the old one lacks.
    Added,
    /// Not a count, but the constant.
    Zero,
}

/// Whether `condition` has a row just if `new`, which has merged `old`, has a row that `old` lacks.
/// Their sizes tell that only if `is_set`: both are without repeats, and no row is ever replaced.
pub(super) fn stops_when_stable(condition: &Plan, old: &Plan, new: &Plan, is_set: bool) -> bool {
    let query = inlined(condition);
    if counted(&query, old, new) == Some(Counted::Added) {
        return true;
    }
    let count_of = |atom: &Atom| counted(&summed_ones(&atom.input)?, old, new);
    let Some(counts) = query.atoms.iter().map(count_of).collect::<Option<Vec<_>>>() else { return false };
    let meaning = |expr: &Expr| match expr {
        Expr::Constant(value) => (value.as_i64() == Some(0)).then_some(Counted::Zero),
        _ => {
            let variable = expr.as_variable()?;
            Some(counts[query.atoms.iter().position(|atom| atom.variables == [variable])?])
        }
    };
    let [clause] = &query.clauses[..] else { return false };
    let Some((function @ (Function::Less | Function::NotEqual), [left, right])) =
        clause.as_filter().and_then(Expr::as_call)
    else {
        return false;
    };
    let grows = |low: &Expr, high: &Expr| {
        let (low, high) = match high.as_call() {
            Some((Function::Subtract, [from, taken])) if meaning(low) == Some(Counted::Zero) => (taken, from),
            _ => (low, high),
        };
        match (meaning(low), meaning(high)) {
            (Some(Counted::Old), Some(Counted::New)) => is_set,
            sides => sides == (Some(Counted::Zero), Some(Counted::Added)),
        }
    };
    let are_apart = query.atoms.iter().all(|atom| query.matches_of(atom.variables[0]) == 1);
    are_apart && (grows(left, right) || (*function == Function::NotEqual && grows(right, left)))
}

/// The query whose matches `plan` counts, if it is one row with their number.
fn summed_ones(plan: &Plan) -> Option<Query> {
    if plan.op != Op::Reduce(Reduction::count(0)) {
        return None;
    }
    let [ones, zero] = plan.inputs[0].branches() else { return None };
    let (ones, zero) = (inlined(ones), inlined(zero));
    let gives = |query: &Query, number: i64| query.output == [Expr::Constant(number.into())];
    (gives(&ones, 1) && gives(&zero, 0) && zero.atoms.is_empty() && zero.clauses.is_empty()).then_some(ones)
}

/// Which rows a query matches, whatever it outputs.
fn counted(query: &Query, old: &Plan, new: &Plan) -> Option<Counted> {
    let [atom] = &query.atoms[..] else { return None };
    if atom.variables.iter().any(|&variable| query.matches_of(variable) > 1) {
        return None;
    }
    let whole_row = Step::Absent(atom.variables.iter().copied().map(Some).collect());
    match &query.clauses[..] {
        [] if atom.input == *old => Some(Counted::Old),
        [] if atom.input == *new => Some(Counted::New),
        [] if atom.input.as_select().is_some() => counted(&inlined(&atom.input), old, new),
        [absent] if atom.input == *new && absent.step == whole_row && absent.input.as_ref() == Some(old) => {
            Some(Counted::Added)
        }
        _ => None,
    }
}
