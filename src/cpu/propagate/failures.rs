//! Failures of the term. An overflow is checked on the final values, so that the schedule cannot matter.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::expand::{EdgeRef, Expander, Row};
use super::frontier::ROWS_PER_CHUNK;
use super::view::{Contributions, States};
use crate::attempt::Decline;
use crate::cpu::Cpu;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::error::{Error, Result};
use crate::kernel::Vertices;
use crate::kernel::propagate::{Job, Stop};
use crate::parallel;
use crate::plan::Extreme;
use crate::storage::{Column, Type};

/// The edges whose term failed during the rounds.
pub(super) struct Failures {
    /// The term can fail in ways that a better source value would not avoid, so any failure is final.
    are_fatal: bool,
    extreme: Extreme,
    fatal: OnceLock<Error>,
    overflowed: AtomicBool,
}

impl Failures {
    pub fn new(job: Job) -> Self {
        Self {
            are_fatal: job.method.is_synchronous() || job.bounds.may_fail(),
            extreme: job.propagate.extreme,
            fatal: OnceLock::new(),
            overflowed: false.into(),
        }
    }

    /// Whether an overflow from this one `state` was towards worse values, and not better ones. The term fits
    /// from zero and is monotone, so an overflow has the state's sign.
    fn is_for_the_worse(&self, state: &Column) -> bool {
        state.value(0).as_f64().is_some_and(|state| state > 0.0) == (self.extreme == Extreme::Min)
    }

    pub fn abort(&self, error: Error) {
        self.fatal.get_or_init(|| error);
    }

    pub fn note_overflow(&self) {
        self.overflowed.store(true, Relaxed);
    }

    /// If so, the search must run to its end, as only that tells whether the overflow is an error.
    pub fn has_overflowed(&self) -> bool {
        self.overflowed.load(Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        self.fatal.get().cloned().map_or(Ok(()), Err)
    }

    /// Passes what the edges contribute to `accept`, leaving out those that overflow.
    pub fn evaluate(
        &self,
        view: &EdgeView,
        rows: &[Row],
        edges: &[EdgeRef],
        states: States,
        accept: &mut dyn FnMut(Contributions),
    ) {
        self.bisect(
            edges,
            states,
            &mut |edges| view.contributions(rows, edges, states).map(&mut *accept),
            &|_, _| self.note_overflow(),
        );
    }

    /// Halves a batch that fails to evaluate, to find the single edges that overflow for the worse.
    fn bisect(
        &self,
        edges: &[EdgeRef],
        states: States,
        evaluate: &mut dyn FnMut(&[EdgeRef]) -> Result<()>,
        overflowed: &dyn Fn(EdgeRef, Error),
    ) {
        if edges.is_empty() || self.fatal.get().is_some() {
            return;
        }
        let Err(error) = evaluate(edges) else { return };
        match *edges {
            _ if self.are_fatal => self.abort(error),
            [edge] if self.is_for_the_worse(&states(edges)) => overflowed(edge, error),
            [_] => self.abort(error),
            _ => edges
                .chunks(edges.len().div_ceil(2))
                .for_each(|half| self.bisect(half, states, evaluate, overflowed)),
        }
    }

    /// Passes `result` on, unless the term fails on some edge from it.
    /// An overflow for the worse is no failure if the target has a value anyway.
    pub fn check_result(&self, cpu: &Cpu, job: Job, result: Vertices) -> Result<Vertices, Stop> {
        self.check()?;
        let saw_every_edge = job.method.is_synchronous();
        if saw_every_edge || !(self.are_fatal || self.has_overflowed()) {
            return Ok(result);
        }
        let (vertices, reached, is_undecided) =
            (result.ids.len(), result.present.bitmap()?, AtomicBool::new(false));
        let is_reached = |&vertex: &usize| reached.is_none_or(|reached| reached.contains(vertex));
        let values = job.domain.ty().and(result.columns.first());
        let values = values.map_or(Ok(Column::empty(&Type::Bool)), |values| values.slice(0..vertices))?;
        for view in &EdgeView::all(job, Direction::Push)? {
            let overflowed = |edge: EdgeRef, error| match view.csr.neighbors[edge.entry()] as usize {
                target if is_reached(&target) => {}
                // Another machine may have reached it.
                target if job.own.is_some_and(|own| !own.contains(target)) => {
                    is_undecided.store(true, Relaxed)
                }
                _ => self.abort(error),
            };
            let check_rows = |expander: &mut Expander, sources: Range<usize>| {
                let rows = Vec::from_iter(
                    sources.filter(is_reached).map(|source| view.offsets().row(source as u32, 0)),
                );
                let states = &|edges: &[EdgeRef]| {
                    values.take(&Vec::from_iter(edges.iter().map(|edge| rows[edge.row()].vertex)))
                };
                let evaluate = &mut |edges: &[EdgeRef]| view.contributions(&rows, edges, states).map(drop);
                expander.all(&rows, &mut |edges| self.bisect(edges, states, evaluate, &overflowed));
                self.check().and(cpu.monitor.check())
            };
            parallel::with_state(vertices, ROWS_PER_CHUNK, &|| Expander::new(cpu.simd), &check_rows)?;
        }
        match is_undecided.into_inner() {
            true => Err(Stop::Undecided(Decline("a value overflows on its way to another worker".into()))),
            false => Ok(result),
        }
    }
}
