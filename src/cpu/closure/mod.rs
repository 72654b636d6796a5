//! Closures, as unions of rows that are lists, roaring bitmaps or dense bitmaps.

mod block;
mod gain;
mod islands;
mod reach;
mod rounds;
mod row;
mod set;
#[cfg(test)]
mod tests;
mod union;

use std::ops::Range;

use rayon::prelude::*;

use self::row::Row;
use super::{Cpu, parts};
use crate::error::Result;
use crate::kernel::Offer;
use crate::kernel::closure::{ClosureSteps, Islands, Matrices, Pairs, Reach, Rounds, System};
use crate::limits::{Limits, check_addressable};
use crate::parallel;
use crate::storage::Segments;

/// What a pair takes in a result.
const PAIR_BYTES: usize = 2 * size_of::<u32>();

impl ClosureSteps for Cpu {
    fn reach(&self, reach: &Reach, matrices: &Matrices, limits: &Limits) -> Offer<Pairs> {
        reach::run(self, reach, matrices, limits).map(Some)
    }

    fn start_closure<'a>(
        &'a self,
        system: &'a System,
        matrices: &'a Matrices,
        limits: &'a Limits,
    ) -> Offer<Box<dyn Rounds + 'a>> {
        Ok(Some(Box::new(rounds::Solver::new(self, system, matrices, limits)?)))
    }

    fn islands(&self, matrices: &Matrices, limits: &Limits) -> Offer<Islands> {
        islands::find(matrices, limits)
    }
}

/// Cuts `rows` rows, whose work is about `entries` in all, into parts worth a task each.
fn split(rows: usize, entries: usize) -> Vec<Range<usize>> {
    const ENTRIES_PER_TASK: usize = 1 << 11;
    const TASKS_PER_THREAD: usize = 8;
    let tasks = match entries / ENTRIES_PER_TASK {
        0 | 1 => 1,
        tasks => tasks.min(TASKS_PER_THREAD * rayon::current_num_threads()),
    };
    parallel::pieces(0..rows, rows.div_ceil(tasks).max(1)).collect()
}

/// Lists the members of every row.
fn pairs<'a>(
    cpu: &Cpu,
    vertices: usize,
    row: impl Fn(usize) -> Row<'a> + Sync,
    limits: &Limits,
) -> Result<Pairs> {
    const ROWS_PER_TASK: usize = 1 << 14;
    let lengths: Vec<u32> = (0..vertices)
        .into_par_iter()
        .with_min_len(ROWS_PER_TASK)
        .map(|vertex| row(vertex).len() as u32)
        .collect();
    let rows = Segments::from_lengths(lengths.into_iter().map(|length| length as usize));
    check_addressable(rows.extent().end)?;
    let _lease = limits.lease(rows.extent().end * PAIR_BYTES)?;
    let parts = parts::balanced(vertices, &[&rows]).into_iter();
    let parts: Vec<_> = parts
        .map(|part| rows.offset(part.start)..rows.offset(part.end))
        .filter(|part| !part.is_empty())
        .collect();
    let column = |write: &(dyn Fn(usize, &mut [u32]) + Sync)| {
        let fill = |part: Range<usize>, column: &mut [u32]| {
            for vertex in rows.list_at(part.start)..=rows.list_at(part.end - 1) {
                let Range { start, end } = rows.range(vertex);
                write(vertex, &mut column[start - part.start..end - part.start]);
            }
            limits.check()
        };
        parts::fill(&parts, &fill).map(|(column, _)| column)
    };
    let sources = column(&|vertex, sources| sources.fill(vertex as u32))?;
    let targets = column(&|vertex, targets| {
        cpu.simd.run(
            #[inline(always)]
            || row(vertex).write(targets),
        )
    })?;
    Ok([sources, targets])
}
