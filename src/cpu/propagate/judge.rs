//! Decides from the final values whether a term failed, so that the schedule has no say.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::failures::Failures;
use super::picks::{Pick, Picker, Row};
use super::team::ROWS_PER_TURN;
use super::way::Way;
use crate::cpu::Cpu;
use crate::cpu::edge_batch::Direction;
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{Ending, Job, Progress};
use crate::storage::{Bitmap, Column, Type};

/// Passes `result` on, unless the term fails on some edge from it.
///
/// An overflow is no failure if it only makes a losing offer: the target has a value that fits.
pub(super) fn judged(cpu: &Cpu, job: Job, failures: &Failures, result: Vertices) -> Result<Ending> {
    failures.check()?;
    let saw_every_edge = job.method.is_synchronous();
    if saw_every_edge || !(failures.are_fatal || failures.overflowed()) {
        return Ok(Ok(result));
    }
    let vertices = result.ids.len();
    let values = job.propagate.term.value.as_ref().and(result.columns.first());
    let values = values.map_or(Ok(Column::empty(&Type::Bool)), |values| values.slice(0..vertices))?;
    let judge = Judge {
        failures,
        own: job.own,
        reached: result.present.bitmap()?,
        values,
        is_undecided: false.into(),
    };
    for way in &Way::all(job, Direction::Push)? {
        (0..vertices).into_par_iter().step_by(ROWS_PER_TURN).try_for_each_init(
            || Picker::new(cpu.simd),
            |picker, first| {
                let sources =
                    (first..vertices.min(first + ROWS_PER_TURN)).filter(|&source| judge.is_reached(source));
                let rows: Vec<Row> = sources.map(|source| way.rows().row(source as u32, 0)).collect();
                let mut verdict = cpu.monitor.check();
                picker.all(&rows, &mut |picks| {
                    if verdict.is_ok() {
                        verdict = judge.edges(way, &rows, picks);
                    }
                });
                verdict
            },
        )?;
    }
    Ok(if judge.is_undecided.into_inner() { Err(Progress::Undecided) } else { Ok(result) })
}

struct Judge<'a> {
    failures: &'a Failures,
    own: Option<&'a Bitmap>,
    reached: Option<&'a Bitmap>,
    values: Column,
    is_undecided: AtomicBool,
}

impl Judge<'_> {
    fn is_reached(&self, vertex: usize) -> bool {
        self.reached.is_none_or(|reached| reached.contains(vertex))
    }

    fn edges(&self, way: &Way, rows: &[Row], picks: &[Pick]) -> Result<()> {
        let states = |picks: &[Pick]| {
            self.values.take(&picks.iter().map(|pick| rows[pick.row()].vertex).collect::<Vec<_>>())
        };
        let Err(error) = way.evaluate(rows, picks, &states) else { return Ok(()) };
        match *picks {
            _ if self.failures.are_fatal => Err(error),
            [_] if !self.failures.is_for_the_worse(&states(picks)) => Err(error),
            [pick] => match way.csr.neighbors[pick.entry()] as usize {
                target if self.is_reached(target) => Ok(()),
                // Another machine may have reached it.
                target if self.own.is_some_and(|own| !own.contains(target)) => {
                    self.is_undecided.store(true, Relaxed);
                    Ok(())
                }
                _ => Err(error),
            },
            _ => picks.chunks(picks.len().div_ceil(2)).try_for_each(|half| self.edges(way, rows, half)),
        }
    }
}
