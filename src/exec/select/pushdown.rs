//! Predicate pushdown: filtering a table before it is joined, so that only the rows which pass are indexed.

use super::query::conjuncts;
use super::{Prepared, estimate};
use crate::error::Result;
use crate::exec::{Relation, Shape};
use crate::kernel::eval;
use crate::limits::Limits;
use crate::plan::{Expr, Select, Step};

const LEAST_ROWS: usize = 1 << 14;
/// The copy pays only if at most this share of the rows pass.
const MOST_KEPT: f64 = 0.3;

/// Replaces each large table that a filter of its own cuts down by its rows that pass. A filter
/// that comes again, as in a loop, is left: an index on the whole table then serves every pass.
pub(crate) fn push_down_predicates(
    select: &mut Prepared,
    inputs: &mut [Relation],
    limits: &Limits,
) -> Result<()> {
    if select.atoms.len() < 2 {
        return Ok(());
    }
    for (atom, input) in inputs.iter_mut().enumerate().take(select.atoms.len()) {
        // Each row of a product's table meets all the others, so even a small one is worth a copy.
        let is_apart = select.atoms[atom].iter().all(|&variable| matches_of(select, variable) == 1);
        let least_rows = match input.shape() {
            Shape::Rows(_) | Shape::Resident(_) | Shape::Vertices { .. } if is_apart => estimate::FEW_ROWS,
            Shape::Rows(_) | Shape::Resident(_) => LEAST_ROWS,
            _ => continue,
        };
        if input.len()? < least_rows {
            continue;
        }
        let Some(condition) = own_condition(select, atom) else { continue };
        if !estimate::request_index(input, &[condition.clone()].into())? {
            continue;
        }
        let sample = estimate::sample(&input.batch()?);
        let kept = eval::matching(&condition, &sample.columns, sample.rows)?.len() as f64;
        if kept > MOST_KEPT * sample.rows as f64 {
            continue;
        }
        let mut rest = Select { steps: other_steps(select, atom), ..Select::clone(select) };
        let columns = needed_columns(&rest, atom);
        let output = columns.iter().map(|&column| Expr::Variable(column, input.schema()[column].clone()));
        let filter = Select::over(input.schema(), vec![Step::Filter(condition)], output.collect());
        *input = super::collect(&filter, std::slice::from_ref(input), limits)?.into();
        rest.atoms[atom] = columns.iter().map(|&column| select.atoms[atom][column]).collect();
        *select = rest.into();
    }
    Ok(())
}

fn matches_of(select: &Select, variable: usize) -> usize {
    select.atoms.iter().flatten().filter(|&&other| other == variable).count()
}

/// Whether a condition reads only one atom and cannot fail.
fn is_own(condition: &Expr, atom: &[usize]) -> bool {
    !condition.can_fail() && condition.variables().iter().all(|variable| atom.contains(variable))
}

/// All such conditions, in terms of the atom's columns.
fn own_condition(select: &Select, atom: usize) -> Option<Expr> {
    let column = |variable| select.atoms[atom].iter().position(|&other| other == variable);
    let filters = select.steps.iter().filter(|step| matches!(step, Step::Filter(_))).filter_map(Step::expr);
    let own = filters.flat_map(conjuncts).filter(|part| is_own(part, &select.atoms[atom]));
    Expr::all(own.map(|part| part.renumber(|variable| column(variable).unwrap_or_default())))
}

/// The steps without those conditions.
fn other_steps(select: &Select, atom: usize) -> Vec<Step> {
    let rest = |step: &Step| match step {
        Step::Filter(condition) => {
            let parts = conjuncts(condition).into_iter().filter(|part| !is_own(part, &select.atoms[atom]));
            Expr::all(parts).map(Step::Filter)
        }
        other => Some(other.clone()),
    };
    select.steps.iter().filter_map(rest).collect()
}

fn needed_columns(select: &Select, atom: usize) -> Vec<usize> {
    let reads =
        select.steps.iter().flat_map(Step::reads).chain(select.output.iter().flat_map(Expr::variables));
    let mentions: Vec<usize> = reads.chain(select.atoms.concat()).collect();
    let is_shared = |variable: usize| mentions.iter().filter(|&&other| other == variable).count() > 1;
    (0..select.atoms[atom].len()).filter(|&column| is_shared(select.atoms[atom][column])).collect()
}
