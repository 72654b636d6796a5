//! Sorting any number of edges into rows, within a memory budget.
//!
//! Degrees are known beforehand, so this is a distribution sort with no merge. Rows are cut
//! into windows that fit in memory, and a window into buckets that fit in the cache. If there
//! are several windows, the edges are first partitioned into a run on disk for each. The result
//! does not depend on where the cuts fall.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::bucket::Format;
use super::entry::{Entry, Keying};
use super::packed::{Packed, bit_width};
use super::rows::{RowsWriter, SortedRows};
use super::scatter::{Bin, Scatter};
use super::spool::{BLOCK_EDGES, EdgeBlock, PendingBlock};
use crate::error::{Error, Result};
use crate::parallel::{Pool, lock};
use crate::pipeline::in_order;
use crate::storage::graph::WeightKind;
use crate::storage::graph::profile::Profile;
use crate::storage::{ArrayWriter, Workspace, zeroed_vec};

/// With its scratch copy, a bucket of this size fits a core's own cache.
const BUCKET_ENTRIES: usize = 1 << 15;
/// With more buckets than this, their write buffers, the parcels, would not fit that cache.
const BUCKETS: usize = 1 << 11;
const PARCEL_BYTES: usize = 256;
/// With more vertices, a 32-bit entry has so few bits for its row that buckets are too many.
const NARROW_VERTICES: usize = 1 << 22;
/// Keeps a window's buckets countable in 16 bits.
const WINDOW_ROWS: usize = 1 << 30;
const MOST_WINDOWS: usize = 1 << 14;
/// Runs share files beyond this many, to stay within the system's limit.
const MOST_FILES: usize = 128;

/// What becomes of several edges between the same two vertices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duplicates {
    Keep,
    /// Those of equal weight become one.
    Merge,
    /// Those of equal weight become one, and are counted.
    Count,
    /// Only the lightest stays.
    Lightest,
    /// All become one, of their total weight.
    Sum,
}

pub(in crate::storage::graph) struct Sorter<'a> {
    /// At least the number of entries that each row will receive.
    pub counts: &'a [u32],
    pub profile: Profile,
    pub both_ways: bool,
    pub duplicates: Duplicates,
    pub workspace: &'a Workspace,
}

impl Sorter<'_> {
    /// Sorts the edges. The neighbours go to `neighbors` if it is given.
    pub fn sort(&self, blocks: Vec<PendingBlock>, neighbors: Option<ArrayWriter>) -> Result<SortedRows> {
        let summing = self.duplicates == Duplicates::Sum;
        let kind = match self.profile.kind() {
            kind if summing && kind.is_integer() => WeightKind::I64,
            _ if summing => WeightKind::F64,
            kind => kind,
        };
        let neighbor_bits = bit_width(self.counts.len().saturating_sub(1) as u32);
        let format = Format { neighbor_bits, keying: Keying::of(kind), kind, duplicates: self.duplicates };
        let entries = self.counts.iter().map(|&count| u64::from(count)).sum();
        let mut writer = RowsWriter::new(self.counts.len(), entries, kind, neighbors, self.workspace)?;
        match format.keying {
            _ if kind == WeightKind::Unit && self.counts.len() <= NARROW_VERTICES => {
                self.sort_windows::<u32>(blocks, entries, format, &mut writer)?;
            }
            Keying::Small => self.sort_windows::<u64>(blocks, entries, format, &mut writer)?,
            _ => self.sort_windows::<u128>(blocks, entries, format, &mut writer)?,
        }
        writer.finish((!summing).then_some(self.profile), self.workspace)
    }

    fn sort_windows<E: Entry>(
        &self,
        blocks: Vec<PendingBlock>,
        entries: u64,
        format: Format,
        writer: &mut RowsWriter,
    ) -> Result<()> {
        let windows = self.windows(entries, size_of::<E>() as u64)?;
        let (runs, both_ways) = match windows.len() {
            1 => (vec![blocks], self.both_ways),
            _ => (self.spill_runs(blocks, &windows, format)?, false),
        };
        let mut room: Vec<E> = zeroed_vec(windows.iter().map(|window| window.entries).max().unwrap_or(0));
        let (monitor, mut done) = (&self.workspace.monitor, 0);
        for (window, run) in windows.iter().zip(runs) {
            let size = BUCKET_ENTRIES.max(window.entries / BUCKETS);
            let buckets = Bin::cut(window.rows.clone(), self.counts, size, format.row_span::<E>());
            let scatter = Scatter {
                bins: &buckets,
                parcel: PARCEL_BYTES / size_of::<E>(),
                both_ways,
                keying: format.keying,
            };
            let filled = fill(&scatter, self.watched(run, None), format, &mut room)?;
            let scratch = Pool::new();
            in_order(
                buckets.iter().zip(filled).map(|bucket| monitor.check().map(|()| bucket)),
                |(bin, filled)| {
                    Ok((
                        bin,
                        scratch.lend(Vec::new, |scratch| format.finish(bin.rows.clone(), filled, scratch))?,
                    ))
                },
                |(bin, piece)| {
                    if bin.entries > 0 {
                        done += bin.entries as u64;
                        monitor.progress("sorting edges", done, entries);
                    }
                    writer.append(&piece, self.workspace)
                },
            )?;
        }
        Ok(())
    }

    fn windows(&self, entries: u64, entry_bytes: u64) -> Result<Vec<Bin>> {
        let longest = self.counts.iter().copied().max().unwrap_or(0);
        if longest == u32::MAX {
            return Err(Error::data(format!("a vertex must have fewer than {} edges", u32::MAX)));
        }
        // The extra half is for the finished pieces of a window that is all one row.
        let cost = entry_bytes + entry_bytes / 2;
        let capacity = self.workspace.free() / cost;
        let least = u64::from(longest).max(entries / MOST_WINDOWS as u64);
        if capacity < least {
            let what = format!("sorting {least} edges at a time");
            return Err(self
                .workspace
                .too_small(&what, super::sorting_state(self.counts.len()) + 2 * least * cost));
        }
        Ok(Bin::cut(0..self.counts.len(), self.counts, capacity as usize, WINDOW_ROWS))
    }

    /// Partitions the edges into one run on disk for each window.
    fn spill_runs(
        &self,
        blocks: Vec<PendingBlock>,
        windows: &[Bin],
        format: Format,
    ) -> Result<Vec<Vec<PendingBlock<'static>>>> {
        let new_file = |_| Ok(Arc::new(Mutex::new(self.workspace.spill_file()?)));
        let files: Vec<_> = (0..windows.len().min(MOST_FILES)).map(new_file).collect::<Result<_>>()?;
        let runs: Vec<Mutex<Vec<PendingBlock>>> = windows.iter().map(|_| Mutex::default()).collect();
        let parcels = 2 * windows.len() * rayon::current_num_threads();
        let parcel = (self.workspace.free() as usize / size_of::<u128>() / parcels).clamp(1, BLOCK_EDGES);
        let scatter = Scatter { bins: windows, parcel, both_ways: self.both_ways, keying: format.keying };
        let place = |source, target| u64::from(source) << 32 | u64::from(target);
        scatter.run(self.watched(blocks, Some("spilling edges")), place, |window, entries: &[u128]| {
            let block = EdgeBlock {
                sources: entries.iter().map(|entry| (entry.place() >> 32) as u32).collect(),
                targets: entries.iter().map(|entry| entry.place() as u32).collect(),
                weights: format.keying.decode(entries, self.profile.kind()),
            };
            let page = Packed::new(&block)
                .spill(files[window * files.len() / windows.len()].clone(), self.workspace)?;
            lock(&runs[window]).push(Box::new(|| page.read()));
            Ok(())
        })?;
        Ok(runs.iter().map(|run| std::mem::take(&mut *lock(run))).collect())
    }

    /// The same blocks, heeding cancellation and reporting the progress of `task`.
    fn watched<'a>(&'a self, blocks: Vec<PendingBlock<'a>>, task: Option<&'a str>) -> Vec<PendingBlock<'a>> {
        let (monitor, total, done) =
            (&self.workspace.monitor, blocks.len() as u64, Arc::new(AtomicU64::new(0)));
        let watch = |block: PendingBlock<'a>| -> PendingBlock<'a> {
            let done = done.clone();
            Box::new(move || {
                monitor.check()?;
                task.inspect(|task| monitor.progress(task, done.fetch_add(1, Relaxed) + 1, total));
                block()
            })
        };
        blocks.into_iter().map(watch).collect()
    }
}

/// Partitions the edges into buckets laid end to end in `room`, and returns what each received.
fn fill<'a, E: Entry>(
    scatter: &Scatter,
    blocks: Vec<PendingBlock>,
    format: Format,
    mut room: &'a mut [E],
) -> Result<Vec<&'a mut [E]>> {
    let bucket = |bin: &Bin| Mutex::new((room.split_off_mut(..bin.entries).unwrap_or_default(), 0));
    let buckets: Vec<Mutex<(&mut [E], usize)>> = scatter.bins.iter().map(bucket).collect();
    scatter.run(
        blocks,
        move |source, target| format.place::<E>(source, target),
        |index, entries: &[E]| {
            let (bucket, filled) = &mut *lock(&buckets[index]);
            bucket[*filled..][..entries.len()].copy_from_slice(entries);
            *filled += entries.len();
            Ok(())
        },
    )?;
    let received = buckets.iter().map(|bucket| std::mem::take(&mut *lock(bucket)));
    Ok(received.map(|(bucket, filled)| &mut bucket[..filled]).collect())
}
