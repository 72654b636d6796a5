//! Partitioning edges by ranges of source rows, through a write buffer for each range.

use std::ops::Range;

use rayon::prelude::*;

use super::entry::{Entry, Keying};
use super::spool::PendingBlock;
use crate::error::{Error, Result};
use crate::parallel::Pool;
use crate::storage::large_vec;

/// Consecutive rows, and the most entries they can have.
#[derive(Clone)]
pub(super) struct Bin {
    pub rows: Range<usize>,
    pub entries: usize,
}

impl Bin {
    /// Cuts `rows` into bins of at most `entries`, unless one row alone has more.
    /// No bin reaches across a multiple of `boundary`, which is a power of two.
    pub fn cut(rows: Range<usize>, counts: &[u32], entries: usize, boundary: usize) -> Vec<Self> {
        let mut bins = Vec::new();
        let mut open = Self { rows: rows.start..rows.start, entries: 0 };
        for (row, &count) in rows.clone().zip(&counts[rows]) {
            let full = open.entries > 0 && count > 0 && open.entries + count as usize > entries;
            if !open.rows.is_empty() && (full || row & (boundary - 1) == 0) {
                bins.push(std::mem::replace(&mut open, Self { rows: row..row, entries: 0 }));
            }
            open.rows.end += 1;
            open.entries += count as usize;
        }
        bins.push(open);
        bins
    }
}

/// One pass that sends each edge to the bin of its source.
pub(super) struct Scatter<'a> {
    pub bins: &'a [Bin],
    /// Each thread gathers this many entries for a bin before it delivers them.
    pub parcel: usize,
    /// Also send the reverse of each edge that is not a loop.
    pub both_ways: bool,
    pub keying: Keying,
}

struct Parcels<E> {
    entries: Vec<E>,
    filled: Vec<u32>,
    weights: Vec<u64>,
}

impl Scatter<'_> {
    /// `place` packs a source and a target; `deliver` takes a bin's index and some of its entries.
    pub fn run<E: Entry>(
        &self,
        blocks: Vec<PendingBlock>,
        place: impl Fn(u32, u32) -> u64 + Copy + Sync,
        deliver: impl Fn(usize, &[E]) -> Result<()> + Sync,
    ) -> Result<()> {
        let first_row = self.bins.first().map_or(0, |bin| bin.rows.start);
        let mut bin_of: Vec<u16> = large_vec(self.bins.iter().map(|bin| bin.rows.len()).sum());
        for (index, bin) in self.bins.iter().enumerate() {
            let index = u16::try_from(index).map_err(|_| Error::internal("too many bins"))?;
            bin_of.resize(bin.rows.end - first_row, index);
        }
        let (parcel, deliver) = (self.parcel, &deliver);
        let empty = || Parcels {
            entries: vec![E::zeroed(); self.bins.len() * parcel],
            filled: vec![0; self.bins.len()],
            weights: Vec::new(),
        };
        let pool = Pool::new();
        blocks.into_iter().par_bridge().try_for_each(|block| {
            let block = block()?;
            pool.lend(empty, |Parcels { entries, filled, weights }| -> Result<()> {
                self.keying.encode(&block.weights, block.sources.len(), weights);
                // Locals stay in registers, where captures would be loaded again after every store.
                let (entries, filled, bin_of) =
                    (entries.as_mut_slice(), filled.as_mut_slice(), bin_of.as_slice());
                let mut send = move |sources: &[u32], targets: &[u32], loops: bool| -> Result<()> {
                    // Looking the bins up first lets their cache misses overlap.
                    let bins: Vec<u16> =
                        sources.iter().map(|&row| bin_of[row as usize - first_row]).collect();
                    for (((&source, &target), &weight), bin) in
                        sources.iter().zip(targets).zip(&*weights).zip(bins)
                    {
                        let bin = usize::from(bin);
                        entries[bin * parcel + filled[bin] as usize] = E::new(place(source, target), weight);
                        filled[bin] += u32::from(loops || source != target);
                        if filled[bin] as usize == parcel {
                            filled[bin] = 0;
                            deliver(bin, &entries[bin * parcel..][..parcel])?;
                        }
                    }
                    Ok(())
                };
                send(&block.sources, &block.targets, true)?;
                if self.both_ways { send(&block.targets, &block.sources, false) } else { Ok(()) }
            })
        })?;
        for Parcels { entries, filled, .. } in pool.into_buffers() {
            for (bin, (entries, filled)) in entries.chunks(parcel).zip(filled).enumerate() {
                deliver(bin, &entries[..filled as usize])?;
            }
        }
        Ok(())
    }
}
