//! Passing the rows of a sharded matrix by every worker, a bounded block at a time.

use std::ops::Range;

use crate::cluster::node::Node;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::storage::{Csr, Facts, Graph, Segments, Weights, zeroed_vec};

/// A block has about this part of what one worker holds.
const BLOCKS_PER_NODE: usize = 2;

/// A worker's rows of one side of a matrix.
#[derive(Clone, Copy)]
pub(super) struct Streamed<'a> {
    pub graph: &'a Graph,
    /// Of the whole matrix.
    pub facts: &'a Facts,
    /// Only a row's neighbours of lower number are wanted.
    pub only_lower: bool,
}

impl Streamed<'_> {
    fn row<'c>(&self, csr: &'c Csr, vertex: usize) -> &'c [u32] {
        let row = csr.row(vertex);
        if self.only_lower { &row[..row.partition_point(|&other| (other as usize) < vertex)] } else { row }
    }
}

impl Node<'_> {
    /// Cuts the list of all ranges into blocks, by their entries in `sides`.
    pub(super) fn blocks(&self, sides: &[Streamed], ranges: &Ranges) -> Result<Vec<Range<usize>>> {
        let mut entries = vec![0; ranges.ranges.len()];
        for side in sides {
            let csr = side.graph.outgoing.csr.get()?;
            for (entries, (rows, _)) in
                entries.iter_mut().zip(&ranges.ranges).filter(|(_, range)| range.1 == self.mesh.index)
            {
                *entries += rows.clone().map(|row| side.row(csr, row).len()).sum::<usize>();
            }
        }
        let entries = self.totals(entries)?;
        let full = self.small_rows().max(entries.iter().sum::<usize>() / (BLOCKS_PER_NODE * self.mesh.nodes));
        let (mut blocks, mut start, mut load) = (Vec::new(), 0, 0);
        for (end, count) in (1..).zip(&entries) {
            load += count;
            if load >= full || end == entries.len() {
                blocks.push(start..end);
                (start, load) = (end, 0);
            }
        }
        Ok(blocks)
    }

    /// The graph that has a block's rows from all their owners, and no others.
    pub(super) fn fetch_block(&self, side: Streamed, block: Range<usize>, ranges: &Ranges) -> Result<Graph> {
        let (csr, spans) = (side.graph.outgoing.csr.get()?, &ranges.ranges[block]);
        let first = spans.first().map_or(0, |(rows, _)| rows.start);
        let own =
            || spans.iter().filter(|(_, owner)| *owner == self.mesh.index).flat_map(|(rows, _)| rows.clone());
        let mut lengths = vec![0; spans.last().map_or(first, |(rows, _)| rows.end) - first];
        own().for_each(|row| lengths[row - first] = side.row(csr, row).len() as u32);
        self.mesh.splice(&mut lengths, spans.iter().cloned())?;

        let rows = Segments::of_some_rows(ranges.ids.len(), first.., &lengths);
        let _room = self.limits.lease(rows.extent().end.saturating_mul(size_of::<u32>()))?;
        let mut neighbors = zeroed_vec(rows.extent().end);
        for row in own() {
            let entries = rows.range(row);
            neighbors[entries.clone()].copy_from_slice(&csr.row(row)[..entries.len()]);
        }
        let entries =
            spans.iter().map(|(span, owner)| (rows.offset(span.start)..rows.offset(span.end), *owner));
        self.mesh.splice(&mut neighbors, entries)?;
        if !ranges.ids.holds(&neighbors) {
            return Err(malformed());
        }
        Ok(Graph::part(
            ranges.ids.clone(),
            Csr { rows, neighbors: neighbors.into() },
            Weights::Unit,
            side.facts,
        ))
    }
}
