//! Lets the vertices beyond the distance bound pull along the edges that the rounds pruned.

use std::ops::Range;

use super::super::arrays::compact;
use super::super::expand::{EdgeRef, Expander, Row};
use super::queue::{Batch, Entry, Queue};
use super::relax::Relaxer;
use super::sums::add_weights;
use crate::cpu::edge_batch::EdgeView;

/// The vertices that a thread looks through at once.
pub(super) const VERTICES_PER_PULL: usize = 1 << 11;

/// The best candidate over a row's edges.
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
        view: &EdgeView,
        vertices: Range<usize>,
        bound: u64,
        expander: &mut Expander,
        queue: &mut Queue,
    ) {
        if view.has_no_edges(&vertices) {
            return;
        }
        let (keys, offsets) = (self.values.keys(), view.offsets());
        let mut beyond: Vec<u32> = (vertices.start as u32..vertices.end as u32).collect();
        let beyond = compact(&mut beyond, move |vertex| keys.get(vertex) > bound);
        let rows: Vec<Row> =
            beyond.iter().map(move |&vertex| offsets.row(vertex, keys.get(vertex))).collect();
        if self.is_plain_sum && self.is_unfiltered && !self.values.ties_matter() {
            return self.pull_sums(view, &rows, expander, queue);
        }
        expander.all(&rows, &mut |edges| {
            let neighbors = &view.csr.neighbors[..];
            let (source, values) = (|edge: EdgeRef| neighbors[edge.entry()], &self.values);
            self.read_neighbors(view, edges, &mut queue.batch.neighbors);
            let edges = compact(edges, |edge| values.is_reached(source(edge)));
            // The evaluator would round or overflow where a 32-bit sum only leaves its range.
            if self.ceiling.is_some() && !self.sums_are_in_range(view, edges, &mut queue.batch) {
                return;
            }
            let states =
                |edges: &[EdgeRef]| values.codec.decode(edges.iter().map(|&edge| keys.get(source(edge))));
            self.failures.evaluate(view, &rows, edges, &states, &mut |contributions| {
                self.accept(contributions, &mut queue.buckets)
            });
        });
    }

    fn sums_are_in_range(&self, view: &EdgeView, edges: &[EdgeRef], batch: &mut Batch) -> bool {
        batch.keys.clear();
        batch.keys.extend(edges.iter().map(|edge| self.values.key(view.csr.neighbors[edge.entry()])));
        add_weights(&self.values.codec, view.weights, edges, &mut batch.keys);
        self.are_in_range(batch.keys.iter().copied())
    }

    fn pull_sums(&self, view: &EdgeView, rows: &[Row], expander: &mut Expander, queue: &mut Queue) {
        let (keys, unreached) = (self.values.keys(), self.values.codec.worst());
        let mut summaries: Vec<Summary> =
            rows.iter().map(|row| Summary { best: row.key, source: 0, worst: 0 }).collect();
        let mut held = Vec::new();
        expander.all(rows, &mut |edges| {
            let Batch { neighbors, keys: sums, .. } = &mut queue.batch;
            view.prefetch_entries(edges.iter().step_by(8).map(|edge| edge.entry()));
            self.read_neighbors(view, edges, neighbors);
            held.clear();
            held.extend(neighbors.iter().map(move |&source| keys.get(source)));
            sums.clone_from(&held);
            add_weights(&self.values.codec, view.weights, edges, sums);
            let summaries = &mut summaries[..];
            for (((edge, &source), &key), &sum) in edges.iter().zip(&*neighbors).zip(&held).zip(&*sums) {
                let summary = &mut summaries[edge.row()];
                let is_best = (sum < summary.best) & (key != unreached);
                summary.source = std::hint::select_unpredictable(is_best, source, summary.source);
                summary.best = std::hint::select_unpredictable(is_best, sum, summary.best);
                summary.worst = summary.worst.max(key);
            }
        });
        // On a symmetric graph the neighbours are also the targets, so the vertex can only help a worse one.
        let sees_targets = self.job.edges.graph.facts.symmetric;
        for (row, &Summary { best, source, worst }) in rows.iter().zip(&summaries) {
            let improves =
                best < row.key && self.are_in_range([best]) && self.values.relax(row.vertex, best, source);
            if improves && (worst > best || !sees_targets) {
                queue.buckets.insert(self.bucketing.bucket(best), Entry::new(row.vertex, best));
            }
        }
    }
}
