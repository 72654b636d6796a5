//! Recursion over pairs: transitive closure, same generation, points-to analysis.
//!
//! Each relation is a Boolean matrix whose rows are sets, so a join is a union of rows. A plain
//! closure is solved in one pass over strong components, and anything else in semi-naive rounds.

mod block;
mod components;
mod reach;
mod rounds;
mod row;
mod set;
mod sparse_rows;
mod system;
#[cfg(test)]
mod tests;
mod union;

use std::ops::Range;
use std::sync::Arc;

use self::components::WeakComponents;
use self::reach::Reach;
use self::row::Row;
use self::system::System;
use super::{Cpu, parts};
use crate::error::{Error, Result};
use crate::kernel::simd::vectorize;
use crate::kernel::{Done, Kernels, Ran, coded};
use crate::limits::{Limits, check_addressable};
use crate::parallel;
use crate::plan::{Closure, Link, Matrix};
use crate::storage::{Batch, Csr, Graph, Segments, Side};

/// The size of a pair in a result.
const PAIR_BYTES: usize = 2 * size_of::<u32>();

/// A column of sources and one of targets, with no pair twice.
type Pairs = [Vec<u32>; 2];

/// The inputs of a [`Reach`] or a [`System`], which name them by position.
struct Matrices {
    vertices: usize,
    given: Vec<Csr>,
}

impl Kernels {
    /// Two dictionary-encoded columns for each relation. The given matrices share one dictionary.
    pub fn closure(&self, closure: &Closure, given: &[Graph], limits: &Limits) -> Result<Ran<Vec<Batch>>> {
        let ids = &given.first().ok_or_else(|| Error::internal("a closure has no seed"))?.ids;
        let mut operands = Operands { given, used: Vec::new() };
        let (plan, method) = match Reach::recognize(closure, &mut operands) {
            Some(reach) => (Method::Components(reach), "strong components"),
            None => (Method::Rounds(System::new(closure, &mut operands)), "semi-naive"),
        };
        let given = operands.used.iter().map(|side| side.csr.get().cloned()).collect::<Result<_>>()?;
        let whole = Matrices { vertices: ids.len(), given };
        self.on_cpu(|cpu| {
            let solve = |matrices: &Matrices| match &plan {
                Method::Components(reach) => Ok(vec![reach.solve(cpu, matrices, limits)?]),
                Method::Rounds(system) => rounds::solve(cpu, system, matrices, limits),
            };
            let components =
                if operands.has_few_seeds(closure) { None } else { WeakComponents::find(&whole, limits)? };
            let relations = components
                .map_or_else(|| solve(&whole), |components| components.solve(&whole, limits, &solve))?;
            let batch = |pairs: Pairs| Batch::new(pairs.map(|codes| coded(codes, ids, ids.ty())).into());
            Ok(Done { value: relations.into_iter().map(batch).collect(), method })
        })
    }
}

enum Method {
    Components(Reach),
    Rounds(System),
}

/// The given matrices and transposes that a method reads. No other transpose is ever built.
struct Operands<'a> {
    given: &'a [Graph],
    used: Vec<Arc<Side>>,
}

impl Operands<'_> {
    /// The position among the [`Matrices`] of a given matrix, or of its transpose.
    fn number(&mut self, matrix: usize, transposed: bool) -> usize {
        let side = if transposed { &self.given[matrix].incoming } else { &self.given[matrix].outgoing };
        side.number_among(&mut self.used)
    }

    /// Whether searching from the seeds should cost less than any pass over all the edges.
    fn has_few_seeds(&self, closure: &Closure) -> bool {
        const FEW: u64 = 16;
        let seeds = closure.relations.iter().flatten().map(|chain| match chain.links[..] {
            [Link { matrix: Matrix::Given(matrix), .. }] => self.given[matrix].facts.entries,
            _ => 0,
        });
        seeds.sum::<u64>() <= FEW
    }
}

/// Cuts `rows` rows, whose work is about `entries` in all, into parts worth a task each.
fn split(rows: usize, entries: usize) -> Vec<Range<usize>> {
    const ENTRIES_PER_TASK: usize = 1 << 11;
    let tasks = match entries / ENTRIES_PER_TASK {
        0 | 1 => 1,
        tasks => tasks.min(parts::most_tasks()),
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
    let lengths = parts::tabulate(cpu.simd, vertices, |part| part.map(|vertex| row(vertex).len() as u32))?;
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
    let targets = column(&|vertex, targets| vectorize!(cpu.simd, || row(vertex).write(targets)))?;
    Ok([sources, targets])
}
