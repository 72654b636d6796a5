//! How often a graph's input repeated each edge. The matrix itself holds an edge once.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Graph;
use crate::error::Result;
use crate::storage::{Batch, Buffer, Codes, Column, Deferred, DictionaryColumn, Type};

/// The repeats of a graph's input, until the user says what they mean.
#[derive(Clone)]
pub(crate) enum RepeatedEdges {
    None,
    /// In the order of the outgoing entries, and without overlap.
    Counted(Deferred<Buffer<RepeatRun>>),
    /// There were some, but the file that the graph comes from does not say which.
    Uncounted,
}

/// Consecutive entries that were repeated equally often. So a file that lists every edge twice costs one run.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RepeatRun {
    pub first: u64,
    pub len: u32,
    /// The rows that each entry had, beyond its first.
    pub repeats: u32,
}

impl RepeatRun {
    pub fn entries(&self) -> Range<usize> {
        self.first as usize..self.first as usize + self.len as usize
    }

    /// The repeats of all these runs' entries.
    pub fn total(runs: &[Self]) -> u64 {
        runs.iter().map(|run| u64::from(run.len) * u64::from(run.repeats)).fold(0, u64::saturating_add)
    }

    /// Each of `entries` that was repeated, and how often.
    pub fn among(runs: &[Self], entries: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let Range { start, end } = entries;
        let later = &runs[runs.partition_point(|run| run.entries().end <= start)..];
        later.iter().take_while(move |run| run.entries().start < end).flat_map(move |run| {
            let overlap = run.entries().start.max(start)..run.entries().end.min(end);
            overlap.map(|entry| (entry, run.repeats as usize))
        })
    }

    /// Adds a run after those of `runs`, as part of the last one if it continues that.
    pub(super) fn add_to(self, runs: &mut Vec<Self>) {
        match runs.last_mut() {
            Some(last)
                if (last.entries().end, last.repeats) == (self.entries().start, self.repeats)
                    && let Some(len) = last.len.checked_add(self.len) =>
            {
                last.len = len;
            }
            _ => runs.push(self),
        }
    }
}

impl RepeatedEdges {
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// Empty unless they were counted.
    pub fn runs(&self) -> Result<&[RepeatRun]> {
        Ok(if let Self::Counted(runs) = self { runs.get()? } else { &[] })
    }
}

impl Graph {
    /// A row for each counted repeat, in these types: the source, the target, the weight and, if there
    /// is a fourth column, the repeat's number from 1 among those of its edge.
    pub fn repeated_rows(&self, types: &[Type]) -> Result<Batch> {
        let (csr, runs) = (self.outgoing.csr.get()?, self.repeats.runs()?);
        let (mut ends, mut places, mut numbers) = ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
        for (place, (entry, repeats)) in (0..).zip(RepeatRun::among(runs, 0..csr.neighbors.len())) {
            ends[0].extend(std::iter::repeat_n(csr.rows.list_at(entry) as u32, repeats));
            ends[1].extend(std::iter::repeat_n(csr.neighbors[entry], repeats));
            places.extend(std::iter::repeat_n(place, repeats));
            numbers.extend(1..=repeats as i64);
        }
        let coded = |(codes, ty): (Vec<u32>, &Type)| {
            let codes = Codes::Listed(codes.into());
            Column::Dictionary(DictionaryColumn { codes, dictionary: self.ids.clone(), ty: ty.clone() })
        };
        let ranges: Vec<_> = runs.iter().map(RepeatRun::entries).collect();
        let repeated = 0..ranges.iter().map(Range::len).sum();
        let weights = self.outgoing.weights.get()?.gather(&ranges).column(repeated, &types[2]).take(&places);
        let columns = ends.into_iter().zip(types).map(coded).chain([weights, Column::Long(numbers.into())]);
        Ok(Batch::new(columns.take(types.len()).collect()))
    }
}
