//! The product of any term with the graph's [`Tiles`], whose batches read a cache-sized range of
//! sources and fold without a branch on a row's length.

use std::ops::Range;

use super::terms::Terms;
use super::{Product, tiled};
use crate::cpu::Cpu;
use crate::cpu::edge_batch::{BatchedTerm, Direction, EdgeList};
use crate::cpu::monoid::Monoid;
use crate::cpu::parts::pieces;
use crate::cpu::totals::Band;
use crate::error::Result;
use crate::kernel::simd::{Simd, prefetch};
use crate::kernel::{Edges, eval};
use crate::storage::graph::{Group, Tiles, with_width};
use crate::storage::{Buffer, Weights};

pub(super) struct TileBatches<'a> {
    tiles: &'a Tiles,
    weights: &'a Weights,
    term: BatchedTerm<'a>,
    reaches_all: bool,
    simd: Simd,
}

impl<'a> TileBatches<'a> {
    /// `None` if the term reads weights that are not stored with the tiles.
    pub fn new(cpu: &Cpu, edges: &Edges<'a>, tiles: &'a Tiles, reaches_all: bool) -> Result<Option<Self>> {
        let term = BatchedTerm::new(edges, Direction::Pull)?;
        let weights = if term.reads_weights() {
            edges.graph.incoming.tile_weights.get()?.as_ref()
        } else {
            Some(&Weights::Unit)
        };
        Ok(weights.map(|weights| Self { tiles, weights, term, reaches_all, simd: cpu.simd }))
    }

    /// The edges of some records of a group, which start at `first_entry`.
    fn list(&self, first_row: usize, group: &Group, records: &[u16], first_entry: usize) -> EdgeList {
        let first_column = (group.tile * Tiles::SIDE) as u32;
        let neighbors = with_width!(group.width, WIDTH => columns::<WIDTH>(self.simd, records, first_column));
        let rows = match self.term.reads_rows() {
            true => with_width!(group.width, WIDTH => rows::<WIDTH>(records, first_row as u32)),
            false => Buffer::default(),
        };
        let weights = self.weights.slice(first_entry..first_entry + neighbors.len());
        EdgeList { rows, neighbors, weights }
    }
}

impl<M: Monoid> Product<M> for TileBatches<'_> {
    fn method(&self) -> &'static str {
        "tile batches"
    }

    fn bands(&self) -> Vec<Range<usize>> {
        tiled::bands(self.tiles)
    }

    fn work(&self, rows: &Range<usize>) -> (Range<usize>, usize) {
        tiled::work(self.tiles, rows)
    }

    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()> {
        for group in self.tiles.groups_in(&work) {
            let (width, mut first_entry) = (group.width, group.first_entry);
            for records in pieces(group.records.clone(), eval::BATCH / width * (1 + width)) {
                let records = &self.tiles.stream[records];
                let list = self.list(band.rows.start, group, records, first_entry);
                first_entry += list.neighbors.len();
                let Some(terms) = Terms::<M>::of(&self.term, &list, self.simd)? else { continue };
                with_width!(width, WIDTH => add_items::<M, WIDTH>(records, &terms.items, &mut band.totals));
                if !self.reaches_all {
                    for (index, record) in records.chunks_exact(1 + width).enumerate() {
                        band.mark(
                            usize::from(record[0]),
                            terms.any_passed(index * width..(index + 1) * width),
                        );
                    }
                }
            }
        }
        Ok(())
    }
}

fn columns<const WIDTH: usize>(simd: Simd, records: &[u16], first_column: u32) -> Buffer<u32> {
    let mut columns = vec![[0; WIDTH]; records.len() / (1 + WIDTH)];
    let places = columns.as_mut_slice();
    simd.run(
        #[inline(always)]
        move || {
            for (columns, record) in places.iter_mut().zip(records.chunks_exact(1 + WIDTH)) {
                *columns = std::array::from_fn(|index| first_column + u32::from(record[1 + index]));
            }
        },
    );
    columns.into_flattened().into()
}

fn rows<const WIDTH: usize>(records: &[u16], first_row: u32) -> Buffer<u32> {
    let row = |record: &[u16]| [first_row + u32::from(record[0]); WIDTH];
    records.chunks_exact(1 + WIDTH).map(row).collect::<Vec<_>>().into_flattened().into()
}

/// Meanwhile asks for the records of the next batch.
#[inline(never)]
fn add_items<M: Monoid, const WIDTH: usize>(records: &[u16], items: &[M::Item], totals: &mut [M::Total]) {
    for (record, items) in records.chunks_exact(1 + WIDTH).zip(items.as_chunks::<WIDTH>().0) {
        prefetch(record.as_ptr().wrapping_add(records.len()));
        let total = &mut totals[usize::from(record[0])];
        *total = M::combine(*total, M::few::<WIDTH>(|index| items[index]));
    }
}
