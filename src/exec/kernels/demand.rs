//! What a search's readers need of it, from the operands that tell.

use crate::attempt::{settle, speculate};
use crate::error::Result;
use crate::exec::Context;
use crate::kernel::propagate::Interval;
use crate::plan::{Plan, Role};
use crate::storage::Dictionary;

/// A search for more than one in this many of the vertices will reach about all of them anyway,
const VERTICES_PER_WANTED: usize = 64;
/// but this few cost nothing to look up.
const FEW: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Wanted {
    /// Distinct vertices.
    pub vertices: Vec<u32>,
    /// The range of each table of bounds on the value.
    pub limits: Vec<Interval>,
}

impl Wanted {
    /// `None` if the kernel node `plan` is to compute all its rows.
    pub fn of(context: &mut dyn Context, plan: &Plan, ids: &Dictionary) -> Result<Option<Self>> {
        let mut wanted = None;
        for (role, operand) in plan.operands().filter(|(role, _)| role.is_demand()) {
            let (table, columns) = operand.as_projection().unwrap_or((operand, vec![0]));
            // The reader may never run, and then its tables must raise no error.
            let Ok(rows) = settle(speculate(context.evaluate(table)))? else { return Ok(None) };
            if rows.len_estimate() > FEW.max(ids.len() / VERTICES_PER_WANTED) {
                return Ok(None);
            }
            let (Self { vertices, limits }, column) =
                (wanted.get_or_insert_default(), &rows.batch()?.columns[columns[0]]);
            match role {
                Role::Limit => limits.push(Interval::of_column(column)),
                _ => {
                    vertices.extend(ids.find(column).iter().filter(|&&vertex| vertex != Dictionary::MISSING))
                }
            }
            vertices.sort_unstable();
            vertices.dedup();
        }
        Ok(wanted)
    }
}
