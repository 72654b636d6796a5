//! Joining finished pieces into the arrays of a matrix.

use super::bucket::Piece;
use super::spool::BLOCK_EDGES;
use crate::error::{Error, Result};
use crate::parallel::pieces;
use crate::storage::graph::profile::Profile;
use crate::storage::graph::{Csr, Facts, RepeatRun, RepeatedEdges, WeightKind, Weights};
use crate::storage::{ArrayWriter, Deferred, Segments, Workspace};

/// Counts taken while sorting. A pair and its reverse count as two.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct EdgeCounts {
    /// Distinct (source, target) pairs.
    pub pairs: u64,
    /// The pairs that join a vertex to itself.
    pub loops: u64,
    /// Entries that were merged or summed into another.
    pub merged: u64,
    /// The merged entries that join a vertex to itself.
    pub merged_loops: u64,
}

impl EdgeCounts {
    /// Whether each undirected edge came just twice. The self loops may all have come once, or twice.
    pub fn has_each_edge_twice(self) -> bool {
        let Self { pairs, loops, merged, merged_loops } = self;
        pairs > loops
            && merged - merged_loops == pairs - loops
            && (merged_loops == 0 || merged_loops == loops)
    }

    pub fn add(&mut self, other: Self) {
        self.pairs += other.pairs;
        self.loops += other.loops;
        self.merged += other.merged;
        self.merged_loops += other.merged_loops;
    }

    /// The merged rows of the input. An undirected edge was counted at both its ends, unless it is a loop.
    pub fn merged_edges(self, directed: bool) -> u64 {
        if directed { self.merged } else { self.merged.midpoint(self.merged_loops) }
    }
}

/// A sorted matrix.
pub(in crate::storage::graph) struct SortedRows {
    pub csr: Csr,
    pub weights: Weights,
    pub profile: Profile,
    pub tally: EdgeCounts,
    pub repeats: RepeatedEdges,
    max_degree: u32,
}

impl SortedRows {
    /// The facts of this side alone, so it is not known to be symmetric.
    pub fn facts(&self) -> Facts {
        Facts::of_rows(self.csr.neighbors.len() as u64, self.tally, self.profile, self.max_degree.into())
    }
}

impl Facts {
    /// For a matrix that is not known to be symmetric.
    pub fn of_rows(entries: u64, tally: EdgeCounts, profile: Profile, max_degree: u64) -> Self {
        Self {
            entries,
            symmetric: false,
            self_loops: tally.loops > 0,
            parallel_edges: tally.pairs < entries,
            weight_range: profile.range(),
            whole_weights: profile.longs,
            max_degree,
        }
    }
}

/// Row offsets, of 32 bits if the entries are sure to fit.
pub(in crate::storage::graph) struct OffsetsWriter {
    array: ArrayWriter,
    wide: bool,
    end: u64,
}

impl OffsetsWriter {
    pub fn new(rows: usize, most_entries: u64, workspace: &Workspace) -> Result<Self> {
        let wide = most_entries > u32::MAX.into();
        let array = workspace.array((rows as u64 + 1) * if wide { 8 } else { 4 })?;
        let mut writer = Self { array, wide, end: 0 };
        writer.append(&[0])?;
        Ok(writer)
    }

    pub fn append(&mut self, degrees: &[u32]) -> Result<()> {
        let ends = degrees.iter().map(|&degree| {
            self.end += u64::from(degree);
            self.end
        });
        if self.wide {
            self.array.append(&ends.collect::<Vec<_>>())
        } else {
            self.array.append(&ends.map(|end| end as u32).collect::<Vec<_>>())
        }
    }

    pub fn finish(self) -> Result<Segments> {
        Ok(if self.wide {
            Segments::Wide(self.array.finish()?)
        } else {
            Segments::Narrow(self.array.finish()?)
        })
    }
}

/// The runs of repeats, for which no room is set aside until there is one.
struct RepeatsWriter {
    most_entries: u64,
    array: Option<ArrayWriter>,
    /// The last run so far, which the next piece may extend.
    open: Vec<RepeatRun>,
}

impl RepeatsWriter {
    /// The entries of `runs` count from `start`.
    fn append(&mut self, runs: &[RepeatRun], start: u64, workspace: &Workspace) -> Result<()> {
        if runs.is_empty() {
            return Ok(());
        }
        runs.iter().for_each(|run| RepeatRun { first: start + run.first, ..*run }.add_to(&mut self.open));
        // A run stands for at least two of the sorted entries.
        let most_bytes = self.most_entries / 2 * size_of::<RepeatRun>() as u64;
        let array = self.array.take().map_or_else(|| workspace.array(most_bytes), Ok)?;
        self.array.insert(array).append(self.open.drain(..self.open.len() - 1).as_slice())
    }

    fn finish(self) -> Result<RepeatedEdges> {
        let Some(mut array) = self.array else { return Ok(RepeatedEdges::None) };
        array.append(&self.open)?;
        Ok(RepeatedEdges::Counted(Deferred::ready(array.finish()?)))
    }
}

pub(super) struct RowsWriter {
    offsets: OffsetsWriter,
    neighbors: ArrayWriter,
    weights: ArrayWriter,
    repeats: RepeatsWriter,
    kind: WeightKind,
    tally: EdgeCounts,
    max_degree: u32,
}

impl RowsWriter {
    pub fn new(
        rows: usize,
        most_entries: u64,
        kind: WeightKind,
        neighbors: Option<ArrayWriter>,
        workspace: &Workspace,
    ) -> Result<Self> {
        Ok(Self {
            offsets: OffsetsWriter::new(rows, most_entries, workspace)?,
            neighbors: neighbors.map_or_else(|| workspace.array(most_entries * 4), Ok)?,
            weights: workspace.array(most_entries * kind.width() as u64)?,
            repeats: RepeatsWriter { most_entries, array: None, open: Vec::new() },
            kind,
            tally: EdgeCounts::default(),
            max_degree: 0,
        })
    }

    pub fn append(&mut self, piece: &Piece, workspace: &Workspace) -> Result<()> {
        self.tally.add(piece.tally);
        self.max_degree = piece.degrees.iter().copied().fold(self.max_degree, u32::max);
        self.repeats.append(&piece.repeats, self.offsets.end, workspace)?;
        self.offsets.append(&piece.degrees)?;
        self.neighbors.append(&piece.neighbors)?;
        self.weights.append(piece.weights.bytes())
    }

    /// Appends rows that have no entries.
    pub fn skip(&mut self, rows: usize) -> Result<()> {
        self.offsets.append(&vec![0; rows])
    }

    /// Without a `profile`, as after summing, the weights are examined and narrowed here.
    pub fn finish(self, profile: Option<Profile>, workspace: &Workspace) -> Result<SortedRows> {
        let csr = Csr { rows: self.offsets.finish()?, neighbors: self.neighbors.finish()? };
        let (len, mut weights) = (csr.neighbors.len(), finish_weights(self.weights, self.kind)?);
        let profile = profile.map_or_else(|| weights.profile(), Ok)?;
        if profile.kind() != self.kind {
            let mut narrow = workspace.array((len * profile.kind().width()) as u64)?;
            for block in pieces(0..len, BLOCK_EDGES) {
                narrow.append(weights.slice(block.clone()).convert(block.len(), profile.kind()).bytes())?;
            }
            weights = finish_weights(narrow, profile.kind())?;
        }
        let repeats = self.repeats.finish()?;
        Ok(SortedRows { csr, weights, profile, tally: self.tally, repeats, max_degree: self.max_degree })
    }
}

fn finish_weights(array: ArrayWriter, kind: WeightKind) -> Result<Weights> {
    Weights::from_bytes(kind, &array.finish()?).ok_or_else(|| Error::internal("misaligned weights"))
}
