//! The tight edges: those along which a source's final value gives its target's, or comes within rounding of it.

use std::ops::Range;

use super::super::arrays::compact;
use super::super::codec::costs;
use super::super::expand::{EdgeRef, Row};
use crate::cpu::edge_batch::EdgeView;
use crate::cpu::{Cpu, parts};
use crate::error::Result;
use crate::kernel::eval::BATCH;
use crate::kernel::propagate::{Job, Method};
use crate::kernel::{Array, Vertices};
use crate::parallel;
use crate::plan::Extreme;
use crate::storage::{Weights, each_kind};

/// The rows of consecutive sources, as a matrix's entries.
pub(super) struct TightRows {
    pub first: u32,
    ends: Vec<u32>,
    entries: Vec<usize>,
}

impl TightRows {
    #[inline]
    pub fn row(&self, source: u32) -> &[usize] {
        let at = (source - self.first) as usize;
        &self.entries[self.ends[at] as usize..self.ends[at + 1] as usize]
    }
}

pub(super) struct Tightness<'a> {
    job: Job<'a>,
    values: &'a Array,
    /// Of each vertex, or NaN if it was not reached.
    pub costs: Vec<f64>,
    pub slack: f64,
    /// No edge adds less.
    pub least_step: f64,
}

impl<'a> Tightness<'a> {
    /// With no slack yet.
    pub fn new(job: Job<'a>, solved: &'a Vertices) -> Result<Self> {
        let ((vertices, columns), mut all) = (solved.gather()?, vec![f64::NAN; solved.ids.len()]);
        let finite = |cost: f64| if cost.is_nan() { f64::INFINITY } else { cost };
        vertices
            .listed()
            .iter()
            .zip(costs(job, &columns[0]))
            .for_each(|(&at, cost)| all[at as usize] = finite(cost));
        Ok(Self { job, values: &solved.columns[0], costs: all, slack: 0.0, least_step: 0.0 })
    }

    #[inline(always)]
    pub fn is_tight(&self, target: u32, cost: f64) -> bool {
        cost - self.slack <= self.costs[target as usize]
    }

    /// The tight edges of `view`, in ascending parts.
    pub fn rows(&self, cpu: &Cpu, view: &EdgeView) -> Result<Vec<TightRows>> {
        let parts = parts::balanced(self.costs.len(), &[&view.csr.rows]);
        parallel::try_map(parts, |sources| cpu.monitor.check().and_then(|()| self.part(view, sources)))
    }

    #[allow(clippy::unnecessary_cast, reason = "one of the types is a double already")]
    fn part(&self, view: &EdgeView, sources: Range<usize>) -> Result<TightRows> {
        let (edges, neighbors) = (self.job.edges, &view.csr.neighbors[..]);
        let adds_weight = edges.term.adds_weight() && self.job.propagate.extreme == Extreme::Min;
        let is_plain = (adds_weight || matches!(self.job.method, Method::Levels(_)))
            && edges.term.filter.is_none()
            && edges.source.or(edges.target).is_none();
        let mut part =
            TightRows { first: sources.start as u32, ends: vec![0; sources.len() + 1], entries: Vec::new() };
        let (mut rows, mut candidates) = (Vec::<Row>::new(), Vec::new());
        for source in sources.clone() {
            let (row, cost) = (view.offsets().row(source as u32, 0), self.costs[source]);
            let (first, entries) =
                (EdgeRef::new(rows.len(), row.start), if cost.is_nan() { 0..0 } else { row.entries() });
            let targets = &neighbors[entries.clone()];
            each_kind!(if adds_weight { view.weights } else { &Weights::Unit },
                weights => self.scan(first, targets, weights[entries].iter().map(|&it| cost + it as f64), &mut candidates),
                Unit => self.scan(first, targets, std::iter::repeat(cost + self.least_step), &mut candidates));
            rows.push(row);
            if candidates.len().max(rows.len()) >= BATCH || source + 1 == sources.end {
                let tight = if is_plain {
                    &mut candidates[..]
                } else {
                    self.evaluated(view, &rows, &mut candidates)?
                };
                tight
                    .iter()
                    .for_each(|edge| part.ends[(rows[edge.row()].vertex - part.first) as usize + 1] += 1);
                part.entries.extend(tight.iter().map(|edge| edge.entry()));
                rows.clear();
                candidates.clear();
            }
        }
        crate::limits::check_addressable(part.entries.len())?;
        (1..part.ends.len()).for_each(|at| part.ends[at] += part.ends[at - 1]);
        Ok(part)
    }

    /// Lists the edges of a row, from `first` on, that are tight if they give these costs.
    #[inline(always)]
    fn scan(
        &self,
        first: EdgeRef,
        targets: &[u32],
        costs: impl Iterator<Item = f64>,
        tight: &mut Vec<EdgeRef>,
    ) {
        let (finals, slack) = (&self.costs[..], self.slack);
        for (at, (&target, cost)) in targets.iter().zip(costs).enumerate() {
            if cost - slack <= finals[target as usize] {
                tight.push(EdgeRef::new(first.row(), first.entry() + at));
            }
        }
    }

    fn evaluated<'e>(
        &self,
        view: &EdgeView,
        rows: &[Row],
        edges: &'e mut [EdgeRef],
    ) -> Result<&'e mut [EdgeRef]> {
        let states = self.values.take(&Vec::from_iter(edges.iter().map(|edge| rows[edge.row()].vertex)))?;
        let mut given = view.contributions(rows, edges, &|_| states.clone())?;
        let costs = given.values.map_or_else(Vec::new, |values| costs(self.job, &values));
        let tight =
            compact(&mut given.passed, |at| self.is_tight(given.targets[at as usize], costs[at as usize]));
        tight.iter().enumerate().for_each(|(kept, &at)| edges[kept] = edges[at as usize]);
        Ok(&mut edges[..tight.len()])
    }
}
