//! The product of any term with tiles. A batch reads a cache-sized range of sources, and folds
//! without a branch on a row's length.

use std::ops::Range;

use super::{TiledItems, loops};
use crate::cpu::Cpu;
use crate::cpu::edge_batch::{BatchedTerm, Direction, EdgeList, select_weights};
use crate::cpu::monoid::{Monoid, numbers};
use crate::cpu::spmv::Product;
use crate::cpu::spmv::shape::{Shape, have_no_edges};
use crate::cpu::spmv::terms::Terms;
use crate::cpu::totals::Band;
use crate::error::Result;
use crate::kernel::simd::Simd;
use crate::kernel::{Array, Edges, eval};
use crate::storage::graph::{Records, Tiles, with_width};
use crate::storage::{Buffer, Weights};

pub(in crate::cpu::spmv) struct TileBatches<'a, M: Monoid> {
    tiles: &'a Tiles,
    weights: &'a Weights,
    term: BatchedTerm<'a>,
    /// If the term is only a factor: the column that it scales, which is then never gathered.
    scaled: Option<TiledItems<M::Item>>,
    reaches_all: bool,
    simd: Simd,
}

impl<'a, M: Monoid> TileBatches<'a, M> {
    /// `None` if the term reads weights that are not stored with the tiles.
    pub fn new(
        cpu: &Cpu,
        edges: &Edges<'a>,
        tiles: &'a Tiles,
        shape: &'a Shape,
        reaches_all: bool,
    ) -> Result<Option<Self>> {
        let (term, scaled) = match shape {
            Shape::Scaled(array, factor) if let Some(items) = Self::scalable(edges, array)? => {
                (factor, Some(items))
            }
            _ => (edges.term, None),
        };
        let term = BatchedTerm::new(&Edges { term, ..*edges }, Direction::Pull)?;
        let weights = match term.reads_weights() {
            true => edges.graph.incoming.tile_weights.get()?.as_ref(),
            false => Some(&Weights::Unit),
        };
        Ok(weights.map(|weights| Self { tiles, weights, term, scaled, reaches_all, simd: cpu.simd }))
    }

    /// An edge that fails gets the factor zero, which silences any item but an infinity or NaN.
    fn scalable(edges: &Edges, array: &Array) -> Result<Option<TiledItems<M::Item>>> {
        if M::scale(M::NEUTRAL, M::NEUTRAL).is_none() || edges.present_sources()?.is_some() {
            return Ok(None);
        }
        let items = numbers(&array.slice(0..edges.graph.vertices())?)?;
        let is_loud = |&item: &M::Item| M::scale(item, M::NEUTRAL) != Some(M::NEUTRAL);
        let loud = |vertices: Range<usize>| match items[vertices.clone()]
            .iter()
            .fold(false, |any, item| any | is_loud(item))
        {
            true => items[vertices].iter().rfold(0, |word, item| word << 1 | u64::from(is_loud(item))),
            false => 0,
        };
        let all_pass = edges.term.filter.is_none() && edges.present_targets()?.is_none();
        Ok((all_pass || have_no_edges(edges.graph, &loud)?).then(|| TiledItems::new(items)))
    }

    fn list(&self, first_row: usize, tile: usize, records: Records) -> EdgeList {
        let rows = match self.term.reads_rows() {
            true => with_width!(records.width, WIDTH => widened::<WIDTH>(self.simd, first_row, records.rows)),
            false => Buffer::default(),
        };
        let neighbors = match self.scaled {
            None => widened::<1>(self.simd, tile * Tiles::SIDE, records.columns),
            Some(_) => Buffer::default(),
        };
        let weights = select_weights(self.weights, &[records.entries()]);
        EdgeList { len: records.columns.len(), rows, neighbors, weights }
    }
}

impl<M: Monoid> Product<M> for TileBatches<'_, M> {
    fn method(&self) -> &'static str {
        if self.scaled.is_some() { "scaled tiles" } else { "tile batches" }
    }

    fn bands(&self) -> Vec<Range<usize>> {
        super::bands(self.tiles)
    }

    fn work(&self, rows: &Range<usize>) -> (Range<usize>, usize) {
        super::work(self.tiles, rows)
    }

    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()> {
        for (tile, entries, groups) in self.tiles.by_tile(work) {
            let scaled = self.scaled.as_ref().map(|items| items.tile(tile, entries));
            for records in groups.flat_map(|records| records.batches(eval::BATCH)) {
                let list = self.list(band.rows.start, tile, records);
                let Some(terms) = Terms::<M>::of(&self.term, &list, self.simd)? else { continue };
                let width = records.width;
                with_width!(width, WIDTH => match scaled {
                    Some(items) => loops::add_scaled::<M, WIDTH>(records, items, &terms.items, &mut band.totals),
                    None => loops::add_values::<M, WIDTH>(records, &terms.items, &mut band.totals),
                });
                if !self.reaches_all {
                    for (index, &row) in records.rows.iter().enumerate() {
                        band.mark(row.into(), terms.any_passed(index * width..(index + 1) * width));
                    }
                }
            }
        }
        Ok(())
    }
}

/// The vertices at these offsets from `first`, each `REPEATS` times.
fn widened<const REPEATS: usize>(simd: Simd, first: usize, offsets: &[u16]) -> Buffer<u32> {
    let mut vertices = vec![[0; REPEATS]; offsets.len()];
    let places = vertices.as_mut_slice();
    simd.run(
        #[inline(always)]
        move || {
            for (place, &offset) in places.iter_mut().zip(offsets) {
                *place = [first as u32 + u32::from(offset); REPEATS];
            }
        },
    );
    vertices.into_flattened().into()
}
