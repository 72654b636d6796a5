//! Passing the rows of a sharded matrix to the workers that mirror their vertices, a bounded block at a time.

use std::ops::Range;

use crate::cluster::node::Node;
use crate::cluster::shard::{Mirrors, WORD};
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::parallel::pieces;
use crate::storage::{Bitmap, Buffer, Csr, Facts, Graph, Segments, Weights, large_vec};

/// A block has about this part of what one worker holds.
const BLOCKS_PER_NODE: usize = 2;
/// The places at which a block may end.
const STRIPES: usize = 1 << 12;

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
    /// Cuts the words of all workers' codes into blocks, by their entries in `sides`.
    pub(super) fn blocks(&self, sides: &[Streamed], mirrors: &Mirrors) -> Result<Vec<Range<usize>>> {
        let (numbering, words) = (&mirrors.numbering, mirrors.numbering.numbers.words_each());
        let stripes = Vec::from_iter(pieces(0..words, words.div_ceil(STRIPES)));
        let mut entries = vec![0; stripes.len()];
        for side in sides {
            let csr = side.graph.outgoing.csr.get()?;
            for (entries, stripe) in entries.iter_mut().zip(&stripes) {
                let own = stripe.clone().flat_map(|word| numbering.run(numbering.node, word).vertices());
                *entries += own.map(|vertex| side.row(csr, vertex).len()).sum::<usize>();
            }
        }
        let entries = self.totals(entries)?;
        let full = self.small_rows().max(entries.iter().sum::<usize>() / (BLOCKS_PER_NODE * self.mesh.nodes));
        let (mut blocks, mut start, mut load) = (Vec::new(), 0, 0);
        for (stripe, count) in stripes.iter().zip(entries) {
            load += count;
            if load >= full || stripe.end == words {
                blocks.push(start..stripe.end);
                (start, load) = (stripe.end, 0);
            }
        }
        Ok(blocks)
    }

    /// The graph that has the rows of a block's local vertices, with their local neighbours, and no others.
    pub(super) fn fetch_block(
        &self,
        side: Streamed,
        block: Range<usize>,
        mirrors: &Mirrors,
    ) -> Result<Graph> {
        let (csr, numbering, here) = (side.graph.outgoing.csr.get()?, &mirrors.numbering, self.mesh.index);
        numbering.expect_lookups(csr.neighbors.len());
        let rows_for = |(peer, exported): (usize, &Buffer<u64>)| {
            let (mut lengths, mut neighbors) = (Vec::new(), Vec::new());
            for word in block.clone().filter(|_| peer != here) {
                for code in Bitmap::ones(exported[word]).map(|bit| (word * WORD) as u32 + bit) {
                    let row = side.row(csr, numbering.own_vertex(code) as usize);
                    lengths.push(row.len() as u32);
                    numbering.translate(row, &mut neighbors, |vertex| Some(numbering.number(vertex)));
                }
            }
            (Buffer::from(lengths), Buffer::from(neighbors))
        };
        let arrived =
            self.mesh.all_to_all(mirrors.exports(self.mesh)?.iter().enumerate().map(rows_for).collect())?;
        let entries: usize = arrived.iter().map(|(_, neighbors)| neighbors.len()).sum();
        let _room = self.limits.lease(2 * entries * size_of::<u32>())?;

        let mut unread =
            Vec::from_iter(arrived.iter().map(|(lengths, neighbors)| (&lengths[..], &neighbors[..])));
        let (mut lengths, mut neighbors) = (Vec::new(), large_vec(2 * entries));
        for (word, owner) in
            block.clone().flat_map(|word| (0..self.mesh.nodes).map(move |owner| (word, owner)))
        {
            for vertex in numbering.run(owner, word).vertices() {
                let start = neighbors.len();
                if owner == here {
                    neighbors.extend_from_slice(side.row(csr, vertex));
                } else {
                    let (lengths, numbers) = &mut unread[owner];
                    let row =
                        lengths.split_off_first().and_then(|&length| numbers.split_off(..length as usize));
                    let row = row.filter(|row| row.is_sorted()).ok_or_else(malformed)?;
                    numbering.translate(row, &mut neighbors, |number| numbering.vertex(number));
                }
                lengths.push((neighbors.len() - start) as u32);
            }
        }
        let rows = Segments::of_some_rows(numbering.len(), numbering.run(0, block.start).first.., &lengths);
        Ok(Graph::part(
            side.graph.ids.clone(),
            Csr { rows, neighbors: neighbors.into() },
            Weights::Unit,
            side.facts,
        ))
    }
}
