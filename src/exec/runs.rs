//! A table that grows, as a few runs of geometrically falling size.
//!
//! A run never changes, so its indexes stay good until it is merged, and a row is merged a
//! logarithmic number of times.

use super::source::Source;
use super::{Relation, reduce};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::Reduction;
use crate::storage::{Batch, Type};

/// Each run is at least this many times the next, so that a lookup visits few.
const RATIO: usize = 4;

/// How the runs of one table go together.
#[derive(Clone, Copy)]
pub(super) struct Merger<'a> {
    /// `None` if their rows only have to be put end to end.
    pub reduction: Option<&'a Reduction>,
    pub schema: &'a [Type],
    pub limits: &'a Limits,
}

impl Merger<'_> {
    /// Leaves `newest` as the last run, apart from all that came before.
    pub fn push(self, runs: &mut Vec<Relation>, newest: Relation) -> Result<()> {
        let (mut kept, mut merged_rows) = (runs.len(), 0);
        while kept > 0 && (merged_rows == 0 || runs[kept - 1].len()? < RATIO * merged_rows) {
            kept -= 1;
            merged_rows += runs[kept].len()?;
        }
        if kept + 1 < runs.len() {
            let merged = self.merge(&runs.split_off(kept))?;
            runs.push(merged.into());
        }
        runs.push(newest);
        Ok(())
    }

    pub fn merge(self, runs: &[Relation]) -> Result<Batch> {
        let sources = &runs.iter().map(|run| run.batch().map(Source::Rows)).collect::<Result<Vec<_>>>()?;
        match self.reduction {
            Some(reduction) => reduce::reduce(reduction, self.schema, sources, self.limits),
            None => Source::collect_all(sources, self.schema, self.limits),
        }
    }
}
