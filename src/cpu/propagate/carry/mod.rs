//! Fills in the columns that come with a value, once the values are known.
//!
//! Where edges only add, a row that is not the best cannot lead to one that is. So the recursion is run again
//! on whole rows, round by round as the vector operators would and with the same ties, but only along tight edges.

mod tight;

use std::cmp::Ordering;

use tight::{TightRows, Tightness};

use super::codec::costs;
use crate::attempt::{Attempt, OrDecline, require, speculate};
use crate::cpu::Cpu;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::error::Result;
use crate::kernel::propagate::Job;
use crate::kernel::{Kernels, Vertices, coded, eval};
use crate::limits::{Lease, Limits, batch_bytes, check_addressable};
use crate::plan::{EdgeInput, Expr, Extreme};
use crate::storage::{Batch, Column, Type, positions, zeroed_vec};

/// After this many rounds their rows are joined, as a long path has a round for each vertex.
const ROUNDS_PER_RUN: usize = 256;

/// Every row that has been a vertex's best, numbered from 1.
struct Rows<'a> {
    job: Job<'a>,
    /// Of the value and the carried columns.
    types: Vec<Type>,
    /// Each with the number of its first row.
    runs: Vec<(u32, Batch)>,
    /// The vertex of each row.
    vertices: Vec<u32>,
    /// The best row of each vertex, or 0.
    best: Vec<u32>,
    lease: Lease,
}

impl Kernels {
    /// The job's whole rows, given the vertices and the other columns of its `seeds`, and the final values.
    pub fn carry(
        &self,
        job: Job,
        solved: &Vertices,
        seeds: (&[u32], Batch),
        limits: &Limits,
    ) -> Attempt<Batch> {
        let sums = job.steps()?.sums.filter(|_| job.domain.ty().is_some_and(Type::is_number));
        let sums = sums.or_decline("columns follow a value that edges do more than add to")?;
        let mut tightness = Tightness::new(job, solved)?;
        let largest = tightness.costs.iter().fold(0.0, |largest, cost| cost.abs().max(largest));
        // A double may not hold a long exactly.
        (tightness.slack, tightness.least_step) =
            (sums.slack(largest) + 4.0 * f64::EPSILON * largest, sums.least);
        require(tightness.slack.is_finite(), "columns follow a value that is not finite")?;
        let (cpu, carried) =
            (&Cpu { simd: self.simd, monitor: self.monitor.clone() }, &job.propagate.carried.columns);
        let views = EdgeView::all(job, Direction::Push)?.into_iter().map(|view| {
            let tight = tightness.rows(cpu, &view)?;
            Ok((view.also_reading(carried)?, tight))
        });
        let views: Vec<_> = speculate(views.collect::<Result<_>>())?;

        let (vertices, seeds) = seeds;
        let costs = costs(job, &seeds.columns[0]);
        let kept = positions(0..seeds.rows, |row| tightness.is_tight(vertices[row], costs[row]));
        let (best, lease) = (zeroed_vec(solved.ids.len()), limits.empty_lease());
        let mut rows =
            Rows { job, types: seeds.types(), runs: Vec::new(), vertices: Vec::new(), best, lease };
        let mut delta =
            rows.add(&Vec::from_iter(kept.iter().map(|&row| vertices[row as usize])), seeds.take(&kept))?;
        for round in 1.. {
            limits.check()?;
            require(
                round < 2 * solved.ids.len() + ROUNDS_PER_RUN,
                "the columns after the value keep changing",
            )?;
            let sources = &rows.vertices[rows.vertices.len() - delta.rows..];
            let (mut targets, mut parts) = (Vec::new(), Vec::new());
            for (view, tight) in &views {
                parts.push(speculate(follow(job, view, tight, sources, &delta, &mut targets))?);
            }
            let candidates =
                if parts.len() == 1 { parts.remove(0) } else { Batch::concat(&rows.types, &parts)? };
            delta = rows.add(&targets, candidates)?;
            if delta.rows == 0 {
                break;
            } else if round % ROUNDS_PER_RUN == 0 {
                rows.join_runs(rows.runs.len() - ROUNDS_PER_RUN)?;
            }
        }
        Ok(rows.finish()?)
    }
}

/// The rows that `delta` gives along the tight edges of its `sources`. Appends their vertices to `targets`.
fn follow(
    job: Job,
    view: &EdgeView,
    tight: &[TightRows],
    sources: &[u32],
    delta: &Batch,
    targets: &mut Vec<u32>,
) -> Result<Batch> {
    let (mut rows, mut entries) = (Vec::with_capacity(sources.len()), Vec::with_capacity(sources.len()));
    for (row, &source) in (0..).zip(sources) {
        for &entry in tight[tight.partition_point(|part| part.first <= source) - 1].row(source) {
            rows.push(row);
            entries.push(entry);
        }
    }
    let list = view.pick(rows.iter().map(|&row| sources[row as usize]).collect(), entries.iter().copied());
    let (term, mut variables) =
        (job.edges.term, view.variables(&list, Some(&|| delta.columns[0].take(&rows)))?);
    for (variable, input) in variables.iter_mut().zip(&term.inputs) {
        if let EdgeInput::Carried(column) = input {
            *variable = delta.columns[1 + column].take(&rows);
        }
    }
    let outputs = term.value.iter().chain(&job.propagate.carried.columns);
    let evaluated = |output: &Expr| eval::evaluate(output, &variables, list.len);
    let given = Batch::new(outputs.map(evaluated).collect::<Result<_>>()?);
    // An edge that passes from its source's final value may not from one that is worse by a rounding.
    let Some(filter) = term.filter.as_ref().filter(|filter| job.bounds.is_read_by(filter, EdgeInput::State))
    else {
        targets.extend_from_slice(&list.neighbors);
        return Ok(given);
    };
    let passed = eval::matching(filter, &variables, list.len)?;
    targets.extend(passed.iter().map(|&at| list.neighbors[at as usize]));
    Ok(given.take(&passed))
}

impl Rows<'_> {
    /// Keeps each candidate that is the best yet for its target, and gives those.
    fn add(&mut self, targets: &[u32], candidates: Batch) -> Result<Batch> {
        check_addressable(self.vertices.len() + targets.len())?;
        let (first, mut winners) = (self.vertices.len() as u32 + 1, Vec::with_capacity(targets.len()));
        for (row, &target) in (0..).zip(targets) {
            let best = self.best[target as usize];
            if let Some(place) = best.checked_sub(first) {
                if self.beats(&candidates, row, &candidates, winners[place as usize]) {
                    winners[place as usize] = row;
                }
                continue;
            }
            let run = || &self.runs[self.runs.partition_point(|run| run.0 <= best) - 1];
            if (best != 0)
                .then(run)
                .is_none_or(|(start, run)| self.beats(&candidates, row, run, best - start))
            {
                self.best[target as usize] = first + winners.len() as u32;
                self.vertices.push(target);
                winners.push(row);
            }
        }
        let delta = if winners.len() == candidates.rows { candidates } else { candidates.take(&winners) };
        self.lease.grow(2 * batch_bytes(&delta))?;
        self.runs.push((first, delta.clone()));
        Ok(delta)
    }

    fn beats(&self, rows: &Batch, row: u32, others: &Batch, other: u32) -> bool {
        let order = |at: usize| compare(&rows.columns[at], row as usize, &others.columns[at], other as usize);
        let by_value = if self.job.propagate.extreme == Extreme::Min { order(0) } else { order(0).reverse() };
        (1..=self.job.propagate.carried.tie_breakers)
            .fold(by_value, |so_far, at| so_far.then_with(|| order(at)))
            .is_lt()
    }

    fn join_runs(&mut self, from: usize) -> Result<()> {
        let (starts, runs): (Vec<u32>, Vec<Batch>) = self.runs.drain(from..).unzip();
        self.runs.push((starts[0], Batch::concat(&self.types, &runs)?));
        Ok(())
    }

    fn finish(mut self) -> Result<Batch> {
        self.join_runs(0)?;
        let ids = &self.job.edges.graph.ids;
        let is_best = |row: usize| self.best[self.vertices[row] as usize] as usize == row + 1;
        let (best, (_, mut rows)) = (positions(0..self.vertices.len(), is_best), self.runs.remove(0));
        rows.columns.insert(0, coded(self.vertices, ids, ids.ty()));
        Ok(if best.len() == rows.rows { rows } else { rows.take(&best) })
    }
}

/// As [`Value`](crate::Value)s compare, but without making them for the commonest types.
#[inline]
fn compare(column: &Column, row: usize, others: &Column, other: usize) -> Ordering {
    match (column, others) {
        (Column::Int(a), Column::Int(b)) => a[row].cmp(&b[other]),
        (Column::Long(a), Column::Long(b)) => a[row].cmp(&b[other]),
        (Column::Double(a), Column::Double(b)) if let Some(order) = a[row].partial_cmp(&b[other]) => order,
        (Column::Dictionary(a), Column::Dictionary(b))
            if std::sync::Arc::ptr_eq(&a.dictionary, &b.dictionary) =>
        {
            let ranks = a.dictionary.ranks();
            ranks[a.codes.get(row) as usize].cmp(&ranks[b.codes.get(other) as usize])
        }
        _ => column.value(row).cmp(&others.value(other)),
    }
}
