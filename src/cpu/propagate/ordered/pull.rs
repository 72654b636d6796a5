//! Brings the vertices beyond the horizon the offers that the rounds left out.

use std::ops::Range;

use super::super::arrays::compact;
use super::super::picks::{Pick, Picker, Row};
use super::queue::{Batch, Entry, Queue};
use super::relax::Relaxer;
use super::sums::add_weights;
use crate::cpu::edge_batch::EdgeView;

/// The vertices that a lane looks through at once.
pub(super) const VERTICES_PER_PULL: usize = 1 << 11;

/// What a row's edges come to.
#[derive(Clone, Copy)]
struct Summary {
    best: u64,
    source: u32,
    /// The worst key among the neighbours.
    worst: u64,
}

impl Relaxer<'_> {
    pub fn pull(
        &self,
        way: &EdgeView,
        vertices: Range<usize>,
        horizon: u64,
        picker: &mut Picker,
        queue: &mut Queue,
    ) {
        if way.is_blank(&vertices) {
            return;
        }
        let (keys, rows_of) = (self.values.keys(), way.rows());
        let mut beyond: Vec<u32> = (vertices.start as u32..vertices.end as u32).collect();
        let beyond = compact(&mut beyond, move |vertex| keys.get(vertex) > horizon);
        let rows: Vec<Row> =
            beyond.iter().map(move |&vertex| rows_of.row(vertex, keys.get(vertex))).collect();
        if self.is_plain_sum && self.is_unfiltered && !self.values.ties_matter() {
            return self.pull_sums(way, &rows, picker, queue);
        }
        picker.all(&rows, &mut |picks| {
            let neighbors = &way.csr.neighbors[..];
            let (source, values) = (|pick: Pick| neighbors[pick.entry()], &self.values);
            self.read_neighbors(way, picks, &mut queue.batch.neighbors);
            let picks = compact(picks, |pick| values.is_reached(source(pick)));
            // An evaluator would round or overflow where a whole sum only leaves its range.
            if self.ceiling.is_some() && !self.sums_are_in_range(way, picks, &mut queue.batch) {
                return;
            }
            let states =
                |picks: &[Pick]| values.coding.decode(picks.iter().map(|&pick| keys.get(source(pick))));
            self.failures
                .evaluate(way, &rows, picks, &states, &mut |offers| self.accept(offers, &mut queue.wheel));
        });
    }

    fn sums_are_in_range(&self, way: &EdgeView, picks: &[Pick], batch: &mut Batch) -> bool {
        batch.keys.clear();
        batch.keys.extend(picks.iter().map(|pick| self.values.key(way.csr.neighbors[pick.entry()])));
        add_weights(&self.values.coding, way.weights, picks, &mut batch.keys);
        self.are_in_range(batch.keys.iter().copied())
    }

    fn pull_sums(&self, way: &EdgeView, rows: &[Row], picker: &mut Picker, queue: &mut Queue) {
        let (keys, unreached) = (self.values.keys(), self.values.coding.worst());
        let mut summaries: Vec<Summary> =
            rows.iter().map(|row| Summary { best: row.key, source: 0, worst: 0 }).collect();
        let mut held = Vec::new();
        picker.all(rows, &mut |picks| {
            let Batch { neighbors, keys: sums, .. } = &mut queue.batch;
            way.expect_entries(picks.iter().step_by(8).map(|pick| pick.entry()));
            self.read_neighbors(way, picks, neighbors);
            held.clear();
            held.extend(neighbors.iter().map(move |&source| keys.get(source)));
            sums.clone_from(&held);
            add_weights(&self.values.coding, way.weights, picks, sums);
            let summaries = &mut summaries[..];
            for (((pick, &source), &key), &sum) in picks.iter().zip(&*neighbors).zip(&held).zip(&*sums) {
                let summary = &mut summaries[pick.row()];
                let is_best = (sum < summary.best) & (key != unreached);
                summary.source = std::hint::select_unpredictable(is_best, source, summary.source);
                summary.best = std::hint::select_unpredictable(is_best, sum, summary.best);
                summary.worst = summary.worst.max(key);
            }
        });
        // On a symmetric graph these are the vertex's targets too, and it can only help a worse one.
        let sees_targets = self.job.edges.graph.facts.symmetric;
        for (row, &Summary { best, source, worst }) in rows.iter().zip(&summaries) {
            let improves =
                best < row.key && self.are_in_range([best]) && self.values.offer(row.vertex, best, source);
            if improves && (worst > best || !sees_targets) {
                queue.wheel.file(self.numbering.bucket(best), Entry::new(row.vertex, best));
            }
        }
    }
}
