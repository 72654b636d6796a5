//! Chooses the table that a join on the device scans. It goes by sizes alone, as samples would take a read-back.

use super::join::Device;
use crate::attempt::{Attempt, require};
use crate::exec::{Context, Relation, Shape};
use crate::plan::{Plan, Select};

/// Sorting a table for an index costs about as much as this many scans of it.
const INDEX_COST: usize = 8;
/// The host keeps the indexes of a journal from pass to pass, which pays if it has this many rows for each probe.
const JOURNAL_ROWS_PER_PROBE: usize = 16;

/// The atoms, from the one that leaves the least to scan and to index anew. A lone row that joins nothing is left out.
pub(super) fn candidates(
    context: &dyn Context,
    device: Device,
    plan: &Plan,
    select: &Select,
    inputs: &[Relation],
) -> Attempt<Vec<usize>> {
    let rows = |atom: usize| inputs[atom].len_estimate();
    let is_joined = |variable: &usize| select.atoms.iter().flatten().filter(|&it| it == variable).count() > 1;
    let is_constant = |atom: usize| rows(atom) == 1 && !select.atoms[atom].iter().any(is_joined);
    let mut atoms = Vec::from_iter((0..select.atoms.len()).filter(|&atom| !is_constant(atom)));
    let fewest = atoms.iter().map(|&atom| rows(atom)).min().unwrap_or(1);
    let suits_the_host = |input: &Relation| {
        matches!(input.shape(), Shape::Journal(_)) && input.len_estimate() > JOURNAL_ROWS_PER_PROBE * fewest
    };
    require(!inputs.iter().any(suits_the_host), "a large table changes little")?;
    let index_cost = |atom: usize| {
        let is_at_hand =
            device.has_by_vertex(&inputs[atom]) || context.is_invariant(&plan.inputs[atom], plan);
        if is_at_hand { 0 } else { INDEX_COST * rows(atom) }
    };
    let all_indexes: usize = atoms.iter().map(|&atom| index_cost(atom)).sum();
    atoms.sort_by_key(|&atom| rows(atom) + all_indexes - index_cost(atom));
    Ok(atoms)
}
