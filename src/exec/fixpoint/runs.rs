//! A growing relation that keeps its indexes.

use super::Member;
use crate::error::Result;
use crate::exec::source::Source;
use crate::exec::{Relation, reduce};
use crate::limits::{Lease, Limits, batch_bytes};
use crate::storage::Batch;

/// Each run is at least this many times the next, so that a lookup visits few.
const RATIO: usize = 4;

/// The changes of past rounds, oldest first. A run never changes, so its indexes stay good until
/// it is merged, and a row is merged a logarithmic number of times.
#[derive(Default)]
pub(super) struct Runs {
    pub relations: Vec<Relation>,
    leases: Vec<Lease>,
}

impl Runs {
    /// Leaves `changes` as the last run, apart from all that came before.
    pub fn push(&mut self, changes: &Relation, member: &Member, limits: &Limits) -> Result<()> {
        let (mut kept, mut merged_rows) = (self.relations.len(), 0);
        while kept > 0 && (merged_rows == 0 || self.relations[kept - 1].len()? < RATIO * merged_rows) {
            kept -= 1;
            merged_rows += self.relations[kept].len()?;
        }
        if kept + 1 < self.relations.len() {
            let merged = merge(&self.relations.split_off(kept), member, limits)?;
            self.leases.truncate(kept);
            self.append(merged.into(), limits)?;
        }
        self.append(changes.clone(), limits)
    }

    /// All the rows that have not been replaced.
    pub fn whole(&self, member: &Member, limits: &Limits) -> Result<Relation> {
        merge(&self.relations, member, limits).map(Relation::from)
    }

    fn append(&mut self, run: Relation, limits: &Limits) -> Result<()> {
        self.leases.push(limits.lease(batch_bytes(&run.batch()?))?);
        self.relations.push(run);
        Ok(())
    }
}

fn merge(runs: &[Relation], member: &Member, limits: &Limits) -> Result<Batch> {
    let merged =
        Batch::concat(member.schema, &runs.iter().map(Relation::batch).collect::<Result<Vec<_>>>()?)?;
    if member.key().is_none() {
        return Ok(merged);
    }
    reduce::reduce(member.reduction, member.schema, &[Source::Rows(merged)], limits)
}
