//! Failures of the term. An overflow is judged on the final values, so that it does not depend on the schedule.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::picks::{Pick, Picker, Row};
use super::team::ROWS_PER_TURN;
use super::way::{Contributions, States};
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
    /// A failure need not be an overflow that a better value would avoid, so it ends the work.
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

    /// Whether an edge that overflowed from this one `state` offered too bad a value, and not too
    /// good a one. The term fits from zero and is monotone, so an overflow has the state's sign.
    fn is_for_the_worse(&self, state: &Column) -> bool {
        state.value(0).as_f64().is_some_and(|state| state > 0.0) == (self.extreme == Extreme::Min)
    }

    pub fn abort(&self, error: Error) {
        self.fatal.get_or_init(|| error);
    }

    pub fn note_overflow(&self) {
        self.overflowed.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        self.fatal.get().cloned().map_or(Ok(()), Err)
    }

    /// Passes what the picks contribute to `accept`, leaving out those that overflow.
    pub fn evaluate(
        &self,
        way: &EdgeView,
        rows: &[Row],
        picks: &[Pick],
        states: States,
        accept: &mut dyn FnMut(Contributions),
    ) {
        self.bisect(
            picks,
            states,
            &mut |picks| way.contributions(rows, picks, states).map(&mut *accept),
            &|_, _| self.note_overflow(),
        );
    }

    /// Halves a batch that fails to evaluate, to find the single edges that overflow for the worse.
    fn bisect(
        &self,
        picks: &[Pick],
        states: States,
        evaluate: &mut dyn FnMut(&[Pick]) -> Result<()>,
        overflowed: &dyn Fn(Pick, Error),
    ) {
        if picks.is_empty() || self.fatal.get().is_some() {
            return;
        }
        let Err(error) = evaluate(picks) else { return };
        match *picks {
            _ if self.are_fatal => self.abort(error),
            [pick] if self.is_for_the_worse(&states(picks)) => overflowed(pick, error),
            [_] => self.abort(error),
            _ => picks
                .chunks(picks.len().div_ceil(2))
                .for_each(|half| self.bisect(half, states, evaluate, overflowed)),
        }
    }

    /// Passes `result` on, unless the term fails on some edge from it.
    /// An overflow for the worse is no failure if the target has a value anyway.
    pub fn check_result(&self, cpu: &Cpu, job: Job, result: Vertices) -> Result<Vertices, Stop> {
        self.check()?;
        let saw_every_edge = job.method.is_synchronous();
        if saw_every_edge || !(self.are_fatal || self.overflowed.load(Relaxed)) {
            return Ok(result);
        }
        let (vertices, reached, is_undecided) =
            (result.ids.len(), result.present.bitmap()?, AtomicBool::new(false));
        let is_reached = |&vertex: &usize| reached.is_none_or(|reached| reached.contains(vertex));
        let values = job.domain.ty().and(result.columns.first());
        let values = values.map_or(Ok(Column::empty(&Type::Bool)), |values| values.slice(0..vertices))?;
        for way in &EdgeView::all(job, Direction::Push)? {
            let overflowed = |pick: Pick, error| match way.csr.neighbors[pick.entry()] as usize {
                target if is_reached(&target) => {}
                // Another machine may have reached it.
                target if job.own.is_some_and(|own| !own.contains(target)) => {
                    is_undecided.store(true, Relaxed)
                }
                _ => self.abort(error),
            };
            let check_rows = |picker: &mut Picker, sources: Range<usize>| {
                let rows =
                    Vec::from_iter(sources.filter(is_reached).map(|source| way.rows().row(source as u32, 0)));
                let states = &|picks: &[Pick]| {
                    values.take(&Vec::from_iter(picks.iter().map(|pick| rows[pick.row()].vertex)))
                };
                let evaluate = &mut |picks: &[Pick]| way.contributions(&rows, picks, states).map(drop);
                picker.all(&rows, &mut |picks| self.bisect(picks, states, evaluate, &overflowed));
                self.check().and(cpu.monitor.check())
            };
            parallel::with_state(vertices, ROWS_PER_TURN, &|| Picker::new(cpu.simd), &check_rows)?;
        }
        match is_undecided.into_inner() {
            true => Err(Stop::Undecided(Decline("a value overflows on its way to another worker".into()))),
            false => Ok(result),
        }
    }
}
