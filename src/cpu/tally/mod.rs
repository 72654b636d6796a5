//! Label votes. Labels become integer keys once, and each row counts its neighbours' keys.

mod accumulator;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use self::accumulator::{SparseAccumulator, Votes, quick_winner, winner_of_few};
use super::monoid::numbers;
use super::selection::Selection;
use super::{Cpu, parts, presence};
use crate::error::{Error, Result};
use crate::kernel::simd::{CACHE_LINE, prefetch, prefetch_stream, vectorize};
use crate::kernel::{Array, Done, Kernels, Ran, Vertices, coded};
use crate::parallel;
use crate::plan::Tally;
use crate::storage::{Batch, Bitmap, Column, Csr, Graph, Number, with_number};

/// A longer row is counted in pieces of this size, by several threads.
const HUB: usize = 1 << 16;

/// A shorter row gains nothing from vectors.
const FEW: usize = 8;

pub(crate) enum Tallied {
    /// For each target with a vote: the winner's count, as a long, and its label.
    Winners(Vertices),
    /// Rows of a target, a label, and a long count.
    Counts(Batch),
}

/// `K` is an integer, wide enough to stand for a label.
struct LabelCounter<'a, K> {
    cpu: &'a Cpu,
    matrices: Vec<&'a Csr>,
    /// The votes of each entry. A symmetric graph and its transpose are read once, for two.
    weight: i64,
    table: &'a Vertices,
    labels: &'a Array,
    voters: Option<&'a Bitmap>,
    keys: Vec<K>,
}

/// One thread's buffers for a row.
#[derive(Default)]
struct Scratch<K> {
    voters: Vec<u32>,
    keys: Vec<K>,
    accumulator: SparseAccumulator<K>,
}

impl Kernels {
    /// Each edge of each graph whose source is in `labels` gives its target one vote, for the
    /// source's value in the first column.
    pub fn tally(&self, graphs: &[Graph], labels: &Vertices, tally: &Tally) -> Result<Ran<Tallied>> {
        let array = labels.columns.first().ok_or_else(|| Error::internal("a tally of no labels"))?;
        self.on_cpu(|cpu| {
            let value = match array.slice(0..0)? {
                Column::Long(_) | Column::Double(_) => {
                    LabelCounter::<u64>::new(cpu, graphs, labels, array)?.run(tally)?
                }
                _ => LabelCounter::<u32>::new(cpu, graphs, labels, array)?.run(tally)?,
            };
            Ok(Done { value, method: "votes" })
        })
    }
}

impl<'a, K: Pod + Default + Ord + Into<u64> + TryFrom<u64> + Send + Sync> LabelCounter<'a, K> {
    fn new(cpu: &'a Cpu, graphs: &'a [Graph], table: &'a Vertices, labels: &'a Array) -> Result<Self> {
        let (keys, _) =
            parts::fill(&parts::even(table.ids.len()), &|part, keys| write_keys(&labels.slice(part)?, keys))?;
        let is_one_side = graphs.windows(2).all(|pair| Arc::ptr_eq(&pair[0].incoming, &pair[1].incoming));
        let copies = if is_one_side { graphs.len().max(1) } else { 1 };
        let matrices =
            graphs.iter().step_by(copies).map(|graph| graph.incoming.csr.get()).collect::<Result<_>>()?;
        Ok(Self {
            cpu,
            matrices,
            weight: copies as i64,
            table,
            labels,
            voters: table.present.bitmap()?,
            keys,
        })
    }

    fn run(&self, tally: &Tally) -> Result<Tallied> {
        let offsets: Vec<_> = self.matrices.iter().map(|csr| &csr.rows).collect();
        let bands = parts::balanced(self.table.ids.len(), &offsets);
        if tally.winner_only {
            self.winners(&bands).map(Tallied::Winners)
        } else {
            self.counts(&bands).map(Tallied::Counts)
        }
    }

    fn winners(&self, bands: &[Range<usize>]) -> Result<Vertices> {
        let (counts, rest) = parts::fill(bands, &|rows, counts: &mut [i64]| {
            self.cpu.monitor.check()?;
            let (mut scratch, mut voters) = (Scratch::default(), vec![0; rows.len()]);
            for ((row, count), voter) in rows.clone().zip(&mut *counts).zip(&mut voters) {
                self.collect(row, &mut scratch);
                let winner = self.winner(&mut scratch)?;
                (*count, *voter) = winner.map_or((0, 0), |winner| (winner.count, winner.voter));
            }
            let mut words = vec![0; parts::words_of(&rows).len()];
            Selection::flagged(counts.iter().map(|&count| count > 0).collect())
                .set_bits(&mut words, rows.len());
            Ok((words, self.labels.take(&voters)?))
        })?;
        let (words, labels): (Vec<_>, Vec<_>) = rest.into_iter().unzip();
        let present = presence::of(Bitmap { words: words.concat().into() }, counts.len());
        let labels = Column::concat(&self.labels.ty(), &labels.iter().collect::<Vec<_>>())?;
        let columns = vec![Column::Long(counts.into()).into(), labels.into()];
        Ok(Vertices { ids: self.table.ids.clone(), present, columns })
    }

    fn counts(&self, bands: &[Range<usize>]) -> Result<Batch> {
        let batches = parallel::try_map(bands.iter().cloned(), |rows| {
            self.cpu.monitor.check()?;
            let (mut scratch, mut targets, mut voters, mut counts) =
                (Scratch::default(), Vec::new(), Vec::new(), Vec::new());
            for row in rows {
                self.collect(row, &mut scratch);
                for votes in self.count(&mut scratch)?.votes() {
                    targets.push(row as u32);
                    voters.push(votes.voter);
                    counts.push(votes.count);
                }
            }
            Ok(self.batch(targets, self.labels.take(&voters)?, counts))
        })?;
        let empty = self.batch(Vec::new(), self.labels.slice(0..0)?, Vec::new());
        if batches.iter().all(|batch| batch.rows == 0) {
            Ok(empty)
        } else {
            Batch::concat(&empty.types(), &batches)
        }
    }

    fn batch(&self, targets: Vec<u32>, labels: Column, counts: Vec<i64>) -> Batch {
        let targets = coded(targets, &self.table.ids, self.table.ids.ty());
        Batch::new(vec![targets, labels, Column::Long(counts.into())])
    }

    /// Lists a row's voters and their keys. Gathering before counting keeps many loads in flight.
    #[inline]
    fn collect(&self, row: usize, scratch: &mut Scratch<K>) {
        const VOTERS_AHEAD: usize = 64;
        let keys: &[K] = &self.keys;
        scratch.voters.clear();
        for csr in &self.matrices {
            let (so_far, ahead) = csr.neighbors.split_at(csr.rows.offset(row + 1));
            let voters = &so_far[csr.rows.offset(row)..];
            // The keys of later rows arrive while this one is counted. A short row is done too soon
            // for the next, so it looks further, at a fixed number of voters to spare a branch.
            let fetch = |&voter: &u32| prefetch(keys.as_ptr().wrapping_add(voter as usize));
            if voters.len() < FEW {
                if let Some(later) = ahead.get(VOTERS_AHEAD..VOTERS_AHEAD + FEW / 2) {
                    later.iter().for_each(fetch);
                }
            } else {
                let ahead = &ahead[..ahead.len().min(voters.len()).min(VOTERS_AHEAD)];
                for line in ahead.chunks(CACHE_LINE / size_of::<u32>()) {
                    prefetch_stream(line);
                    line.iter().for_each(fetch);
                }
            }
            scratch.voters.extend_from_slice(voters);
        }
        if let Some(present) = self.voters {
            scratch.voters.retain(|&voter| present.contains(voter as usize));
        }
        scratch.keys.clear();
        scratch.keys.extend(scratch.voters.iter().map(|&voter| keys[voter as usize]));
    }

    #[inline]
    fn winner(&self, scratch: &mut Scratch<K>) -> Result<Option<Votes<K>>> {
        let keys = &scratch.keys;
        let found = match keys.len() {
            ..FEW => winner_of_few(keys),
            _ => vectorize!(self.cpu.simd, || quick_winner(keys)),
        };
        if let Some((at, count)) = found {
            return Ok(Some(Votes {
                key: keys[at],
                voter: scratch.voters[at],
                count: count as i64 * self.weight,
            }));
        }
        Ok(self.count(scratch)?.winner())
    }

    fn count<'d>(&self, scratch: &'d mut Scratch<K>) -> Result<&'d SparseAccumulator<K>> {
        let Scratch { voters, keys, accumulator } = scratch;
        let count_into = |accumulator: &mut SparseAccumulator<K>, piece: Range<usize>| {
            accumulator.restart(piece.len());
            for (&key, &voter) in keys[piece.clone()].iter().zip(&voters[piece]) {
                accumulator.add(Votes { key, voter, count: self.weight });
            }
        };
        if keys.len() <= HUB {
            count_into(accumulator, 0..keys.len());
            return Ok(accumulator);
        }
        let pieces = parallel::try_map(parallel::pieces(0..keys.len(), HUB), |piece| {
            let mut accumulator = SparseAccumulator::default();
            count_into(&mut accumulator, piece);
            Ok(accumulator.votes().to_vec())
        })?;
        accumulator.restart(pieces.iter().map(Vec::len).sum());
        pieces.into_iter().flatten().for_each(|votes| accumulator.add(votes));
        Ok(accumulator)
    }
}

/// The arbitrary labels of absent vertices get arbitrary keys.
fn write_keys<K: Default + TryFrom<u64>>(labels: &Column, keys: &mut [K]) -> Result<()> {
    fn write<K: Default + TryFrom<u64>>(keys: &mut [K], wide: impl Iterator<Item = u64>) {
        keys.iter_mut().zip(wide).for_each(|(key, wide)| *key = K::try_from(wide).unwrap_or_default());
    }
    match labels {
        Column::Bool(flags) => write(keys, flags.iter().map(|&flag| flag.into())),
        Column::Dictionary(coded) => {
            let ranks = coded.dictionary.ranks();
            let rank = |&code: &u32| ranks.get(code as usize).map_or(0, |&rank| u64::from(rank));
            write(keys, coded.codes.listed().iter().map(rank));
        }
        _ => with_number!(
            labels.ty(),
            T => write(keys, numbers::<T>(labels)?.iter().copied().map(T::sort_key)),
            _ => return Err(Error::internal(format!("a tally of {} labels", labels.ty()))),
        ),
    }
    Ok(())
}
