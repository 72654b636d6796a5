//! Arithmetic on tables with a vector for each key, once their keys have been joined.

mod cells;
mod formula;
mod table;

use std::ops::Range;

pub(crate) use self::cells::{Cells, Matrices};
pub(crate) use self::formula::{Formula, Operand, Rows, on_items};
pub(crate) use self::table::Lanes;
use super::{Done, Kernels, Ran};
use crate::attempt::Attempt;
use crate::error::Result;
use crate::limits::{Limits, check_addressable};
use crate::plan::Fold;
use crate::storage::{Buffer, Type};

/// The matches of one join, by group.
pub(crate) struct Grouped {
    /// Where each group's matches start, and then where the last end.
    pub offsets: Buffer<u32>,
    /// For each table that a formula reads, its row in each match.
    pub rows: Vec<Buffer<u32>>,
}

/// The bodies of a rule, which have the same lanes and the same groups.
pub(crate) struct LaneJob<'a> {
    /// At least one.
    pub bodies: Vec<(&'a Formula, &'a Grouped)>,
    pub groups: usize,
    pub width: usize,
    /// Whether a column of the result names the lanes.
    pub names_lanes: bool,
    pub limits: &'a Limits,
}

/// How the terms of one fold lie.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// The lanes of a term.
    pub width: usize,
    /// Whether a group has a result for each lane, or else one for all.
    pub keeps_lanes: bool,
}

/// A back end's part in [`Kernels::map_lanes`] and [`Kernels::fold_lanes`].
pub(crate) trait LaneSteps {
    fn map_lanes(&self, job: &LaneJob) -> Attempt<Matrices>;

    fn fold_lanes(&self, job: &LaneJob, folds: &[Fold]) -> Attempt<Matrices>;
}

impl Kernels {
    /// A row of lanes for each match of one body, whose groups have a match each.
    pub fn map_lanes(&self, job: &LaneJob) -> Result<Ran<Matrices>> {
        check_addressable(job.groups * job.width)?;
        self.dispatch(&|backend| Ok(Done { value: backend.map_lanes(job)?, method: "" }))
    }

    /// Folds each value over the matches of each group. Arrays come as their items, end to end.
    pub fn fold_lanes(&self, job: &LaneJob, folds: &[Fold]) -> Result<Ran<Matrices>> {
        check_addressable(job.most_results())?;
        self.dispatch(&|backend| Ok(Done { value: backend.fold_lanes(job, folds)?, method: "" }))
    }
}

impl LaneJob<'_> {
    fn folds_vectors(&self) -> bool {
        self.bodies[0].0.values.iter().any(|term| !term.ty().is_number())
    }

    /// Of any one fold.
    pub fn most_results(&self) -> usize {
        self.groups * if self.names_lanes || self.folds_vectors() { self.width } else { 1 }
    }

    /// That of the cells which masks tell of.
    pub fn extent(&self) -> Extent {
        Extent { width: self.width, keeps_lanes: self.names_lanes }
    }

    pub fn extent_of(&self, value: usize) -> Extent {
        match self.bodies[0].0.values[value].ty() {
            Type::List(_) => Extent { width: self.width, keeps_lanes: true },
            _ if self.folds_vectors() => Extent { width: 1, keeps_lanes: true },
            _ => self.extent(),
        }
    }

    /// Whether every result of a fold is sure to have a term.
    pub fn fills_all(&self) -> bool {
        let is_everywhere = |(formula, matches): &(&Formula, &Grouped)| {
            formula.mask.is_none() && matches.offsets.windows(2).all(|ends| ends[0] < ends[1])
        };
        self.bodies.iter().all(|(formula, _)| formula.mask.is_none()) || self.bodies.iter().any(is_everywhere)
    }
}

impl Extent {
    /// The results of a group.
    pub fn kept(self) -> usize {
        if self.keeps_lanes { self.width } else { 1 }
    }
}

impl Grouped {
    /// The matches of some groups.
    pub fn of(&self, groups: Range<usize>) -> Range<usize> {
        self.offsets[groups.start] as usize..self.offsets[groups.end] as usize
    }
}
