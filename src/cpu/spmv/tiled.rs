//! The product of a bare source column with the graph's [`Tiles`].
//!
//! The loops are scalar on purpose: 16-bit indexes need no bounds check, and plain loads from the
//! cache outrun gather instructions.

use std::ops::Range;

use super::Product;
use crate::cpu::guarded::Wanted;
use crate::cpu::monoid::{Monoid, numbers};
use crate::cpu::totals::Band;
use crate::cpu::{Cpu, parts, presence};
use crate::error::{Error, Result};
use crate::kernel::simd::prefetch;
use crate::kernel::{Array, Edges};
use crate::storage::graph::{Tiles, with_width};
use crate::storage::{Bitmap, Buffer, Csr};

type Tile<T> = [T; Tiles::SIDE];

pub(super) struct Tiled<'a, M: Monoid> {
    tiles: &'a Tiles,
    /// Neutral for absent sources.
    items: Buffer<M::Item>,
    /// The items after the last whole tile, padded to one.
    last_tile: Vec<M::Item>,
    sources: Option<&'a Bitmap>,
    targets: Option<&'a Bitmap>,
    /// To tell which rows were reached, unless they all will be.
    csr: Option<&'a Csr>,
}

impl<'a, M: Monoid> Tiled<'a, M> {
    pub fn new(
        cpu: &Cpu,
        edges: &Edges<'a>,
        tiles: &'a Tiles,
        array: &Array,
        reaches_all: bool,
    ) -> Result<Self> {
        let (side, vertices) = (&edges.graph.incoming, edges.graph.vertices());
        let (sources, targets) = (edges.present_sources()?, edges.present_targets()?);
        let items = match &edges.source {
            Some(table) if sources.is_some() => {
                let neutralized = cpu.totals::<M>(&parts::even(vertices), &|band| {
                    band.add_array(cpu.simd, array, &table.present)
                });
                numbers(&neutralized?.1.slice(0..vertices)?)?
            }
            _ => numbers(&array.slice(0..vertices)?)?,
        };
        let mut last_tile = items.as_chunks::<{ Tiles::SIDE }>().1.to_vec();
        last_tile.resize(Tiles::SIDE, M::NEUTRAL);
        let csr = if reaches_all { None } else { Some(side.csr.get()?) };
        Ok(Self { tiles, items, last_tile, sources, targets, csr })
    }

    fn tile(&self, tile: usize) -> Option<&Tile<M::Item>> {
        self.items.as_chunks().0.get(tile).or(self.last_tile.first_chunk())
    }

    /// A row whose total has moved was reached. Only the others need their neighbours read.
    fn mark_reached(&self, band: &mut Band<M>, csr: &Csr) {
        let has_moved = |total: &M::Total| (*total < M::identity()) | (*total > M::identity());
        Wanted::flagged(band.totals.iter().map(has_moved).collect())
            .set_bits(&mut band.reached, band.rows.len());
        for (word, index) in band.reached.iter_mut().zip(parts::words_of(&band.rows)) {
            let doubtful = !*word & presence::word(self.targets, index, band.rows.end);
            for bit in Bitmap::ones(doubtful) {
                let neighbors = csr.row(index * parts::WORD + bit as usize);
                let reached = self
                    .sources
                    .map_or(!neighbors.is_empty(), |sources| presence::has_any(sources, neighbors));
                *word |= u64::from(reached) << bit;
            }
        }
    }
}

impl<M: Monoid> Product<M> for Tiled<'_, M> {
    fn method(&self) -> &'static str {
        "tiles"
    }

    fn bands(&self) -> Vec<Range<usize>> {
        bands(self.tiles)
    }

    fn work(&self, rows: &Range<usize>) -> (Range<usize>, usize) {
        work(self.tiles, rows)
    }

    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()> {
        let groups = self.tiles.groups_in(&work);
        for groups in groups.chunk_by(|a, b| a.tile == b.tile) {
            let items = self.tile(groups[0].tile).ok_or_else(|| Error::internal("a tile has no items"))?;
            if groups.iter().map(|group| group.records.len()).sum::<usize>() >= size_of_val(items) / LINE * 2
            {
                warm(items);
            }
            for group in groups {
                let (records, totals) = (&self.tiles.stream[group.records.clone()], &mut band.totals[..]);
                with_width!(group.width, WIDTH => add_records::<M, WIDTH>(records, items, totals));
            }
        }
        Ok(())
    }

    fn finish(&self, band: &mut Band<M>) {
        if let Some(targets) = self.targets {
            for (index, total) in band.totals.iter_mut().enumerate() {
                *total = if targets.contains(band.rows.start + index) { *total } else { M::identity() };
            }
        }
        if let Some(csr) = self.csr {
            self.mark_reached(band, csr);
        }
    }
}

pub(super) fn bands(tiles: &Tiles) -> Vec<Range<usize>> {
    tiles.bands.iter().map(|(rows, _)| rows.clone()).collect()
}

/// A band's part of the stream, and how much of it makes one task.
pub(super) fn work(tiles: &Tiles, rows: &Range<usize>) -> (Range<usize>, usize) {
    const TASKS_PER_THREAD: usize = 8;
    let (_, part) = &tiles.bands[tiles.bands.partition_point(|(band, _)| band.start < rows.start)];
    let share = tiles.stream.len() / (TASKS_PER_THREAD * rayon::current_num_threads());
    // Each split costs a second set of totals.
    (part.clone(), share.max(2 * Tiles::SIDE))
}

/// The bytes of a cache line.
const LINE: usize = 64;

/// Brings a tile's items into cache in order, which is far quicker than missing at random.
fn warm<T: Copy>(items: &Tile<T>) {
    items.iter().step_by(LINE / size_of::<T>()).for_each(|&item| _ = std::hint::black_box(item));
}

#[inline(never)]
fn add_records<M: Monoid, const WIDTH: usize>(
    records: &[u16],
    items: &Tile<M::Item>,
    totals: &mut [M::Total],
) {
    /// The hardware does not look past the end of a page of the mapped file.
    const LOOK_AHEAD: usize = 1024;
    let mut add = |record: &[u16]| {
        let sum = M::few::<WIDTH>(|index| items[usize::from(record[1 + index])]);
        let total = &mut totals[usize::from(record[0])];
        *total = M::combine(*total, sum);
    };
    let records_per_line = (LINE / size_of::<u16>() / (1 + WIDTH)).max(1);
    let lines = records.chunks_exact(records_per_line * (1 + WIDTH));
    let rest = lines.remainder();
    for line in lines {
        prefetch(line.as_ptr().wrapping_add(LOOK_AHEAD));
        line.chunks_exact(1 + WIDTH).for_each(&mut add);
    }
    rest.chunks_exact(1 + WIDTH).for_each(add);
}
