//! Arithmetic on tables with a vector for each key: expressions on batches of rows, and folds by tile.

mod cells;
mod fold;
mod map;
mod numbers;
mod term;
mod tiles;

use super::Cpu;
use crate::attempt::Attempt;
use crate::kernel::lanes::{LaneJob, LaneSteps, Matrices};
use crate::plan::Fold;

impl LaneSteps for Cpu {
    fn map_lanes(&self, job: &LaneJob) -> Attempt<Matrices> {
        Ok(map::map(job)?)
    }

    fn fold_lanes(&self, job: &LaneJob, folds: &[Fold]) -> Attempt<Matrices> {
        Ok(fold::fold(job, folds)?)
    }
}
