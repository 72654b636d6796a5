//! Building a graph from a stream of edges between users' ids.
//!
//! Ids get provisional numbers as they appear, and the edges wait in a spool. At the end the
//! vertex order is chosen, and the edges are renumbered and sorted. The workspace decides what
//! is on disk meanwhile; the graph is the same either way.

mod bucket;
mod entry;
#[cfg(feature = "cluster")]
mod list;
mod mirror;
mod numbered;
mod packed;
mod row_blocks;
mod rows;
mod scatter;
mod sorter;
mod spool;

use std::sync::Arc;

use entry::Keying;
#[cfg(feature = "cluster")]
pub(crate) use list::EdgeList;
pub(super) use mirror::Balance;
pub(crate) use numbered::NumberedRows;
use numbered::RowSpool;
pub(crate) use row_blocks::RowBlock;
pub(crate) use rows::EdgeCounts;
#[cfg(test)]
pub(super) use rows::OffsetsWriter;
pub(super) use rows::SortedRows;
pub(crate) use sorter::Duplicates;
pub(super) use sorter::Sorter;
pub(super) use spool::BLOCK_EDGES;
use spool::Spool;
pub(crate) use spool::{EdgeBlock, PendingBlock};

use super::dictionary::{count_into, inverse, park_ids};
use super::interner::{Census, Interner};
use super::order::{self, Evidence};
use super::profile::Profile;
use super::{Dictionary, EdgeTable, Graph, WeightKind, Weights};
use crate::error::{Error, Result};
use crate::storage::buffer::reserve_large;
use crate::storage::{ArrayWriter, Column, Series, Type, Workspace};

/// The peak of per-vertex state, where ids are consecutive integers.
const NUMBERED_VERTEX_BYTES: u64 = 21;

/// Two counts for each vertex.
const COUNT_BYTES: u64 = 8;

const MOST_SAMPLED_EDGES: usize = 1 << 13;

/// Edges between ids, ready to add. Making one does the work that can run in parallel.
pub(crate) struct EdgeBatch {
    sources: Column,
    targets: Column,
    weights: Weights,
    profile: Profile,
    columns: Vec<Series>,
}

impl EdgeBatch {
    /// The columns must be equally long. Ids are `int`, `long` or `String`.
    pub fn new(sources: Column, targets: Column, weights: Option<&Column>) -> Result<Self> {
        let weights = weights.map_or(Ok(Weights::Unit), Weights::of)?;
        let profile = if sources.len() == 0 { Profile::EMPTY } else { weights.profile()? };
        Ok(Self {
            weights: weights.convert(sources.len(), profile.kind()),
            sources,
            targets,
            profile,
            columns: Vec::new(),
        })
    }

    /// With the ids that `change` gives for the sources, as end 0, and for the targets, as end 1.
    pub fn map_ends(self, change: impl Fn(&Column, usize) -> Result<Column>) -> Result<Self> {
        Ok(Self { sources: change(&self.sources, 0)?, targets: change(&self.targets, 1)?, ..self })
    }

    /// With the other columns that the builder [keeps](GraphBuilder::keep_rows).
    pub fn with_columns(self, columns: Vec<Series>) -> Self {
        Self { columns, ..self }
    }
}

pub(crate) struct Built {
    pub graph: Graph,
    pub tally: EdgeCounts,
    /// The input is undirected, without weights, and lists each edge just once from each of its ends.
    pub is_mirrored: bool,
    /// If they were kept, and are not [too many](EdgeTable::MOST_ENTRIES).
    pub rows: Option<NumberedRows>,
}

pub(crate) struct GraphBuilder {
    workspace: Arc<Workspace>,
    undirected: bool,
    duplicates: Duplicates,
    interner: Interner,
    /// Takes over from the interner if the vertices outgrow the budget.
    census: Option<Census>,
    /// By provisional number: the entries of each row, and, if directed, of each column.
    counts: [Vec<u32>; 2],
    spool: Spool,
    rows: Option<RowSpool>,
    profile: Profile,
    edges: u64,
    /// Every `stride`th edge.
    sample: Vec<(u32, u32)>,
    stride: u64,
}

/// Per-vertex bytes while sorting: the renumbering, two arrays of counts, and the bins.
fn sorting_state(vertices: usize) -> u64 {
    14 * vertices as u64
}

impl GraphBuilder {
    pub fn new(workspace: Arc<Workspace>, undirected: bool, duplicates: Duplicates) -> Self {
        Self {
            workspace,
            undirected,
            duplicates,
            interner: Interner::new(),
            census: None,
            counts: Default::default(),
            spool: Spool::default(),
            rows: None,
            profile: Profile::EMPTY,
            edges: 0,
            sample: Vec::new(),
            stride: 1,
        }
    }

    /// Keeps each row of the input, with other columns of these types. This comes before any edge.
    pub fn keep_rows(&mut self, types: &[Type]) -> Result<()> {
        self.rows = Some(RowSpool::new(types, &self.workspace)?);
        Ok(())
    }

    /// The distinct ids so far.
    pub fn vertices(&self) -> usize {
        self.interner.len()
    }

    /// Refuses at once a budget too small for this many vertices with consecutive ids.
    pub fn expect_vertices(&self, vertices: u64) -> Result<()> {
        self.workspace.afford(&format!("{vertices} vertices"), NUMBERED_VERTEX_BYTES * vertices)
    }

    pub fn add_vertices(&mut self, ids: &Column) -> Result<()> {
        self.intern(ids).map(drop)
    }

    pub fn add_edges(&mut self, batch: EdgeBatch) -> Result<()> {
        let (Some(sources), Some(targets)) = (self.intern(&batch.sources)?, self.intern(&batch.targets)?)
        else {
            return Ok(());
        };
        count_into(&mut self.counts[0], &sources);
        count_into(&mut self.counts[usize::from(!self.undirected)], &targets);
        self.extend_sample(&sources, &targets);
        let first_row = self.edges;
        self.edges += sources.len() as u64;
        self.rows.take_if(|_| self.edges << u8::from(self.undirected) > EdgeTable::MOST_ENTRIES);
        if let Some(rows) = &mut self.rows {
            rows.push(first_row as i32, &batch.columns, &self.workspace)?;
        }
        self.profile = self.profile.merge(batch.profile);
        let block = EdgeBlock { sources: sources.into(), targets: targets.into(), weights: batch.weights };
        self.spool.push(&block, &self.workspace)
    }

    /// `None` once the ids have outgrown the budget. They are then only counted, for the error.
    fn intern(&mut self, ids: &Column) -> Result<Option<Vec<u32>>> {
        self.workspace.monitor.check()?;
        if let Some(census) = &mut self.census {
            census.add(ids);
            return Ok(None);
        }
        let codes = self.interner.intern(ids)?;
        let vertices = self.vertices();
        let state = self.interner.peak_bytes() + COUNT_BYTES * vertices as u64;
        if !self.workspace.hold_vertex_state(state) {
            (self.census, self.spool) = (Some(Census::of(&self.interner)), Spool::default());
            return Ok(None);
        }
        if !self.workspace.claim(0) {
            self.spool.spill_held(&self.workspace)?;
        }
        for counts in &mut self.counts[..1 + usize::from(!self.undirected)] {
            reserve_large(counts, vertices - counts.len());
            counts.resize(vertices, 0);
        }
        Ok(Some(codes))
    }

    fn extend_sample(&mut self, sources: &[u32], targets: &[u32]) {
        while let row = (self.sample.len() as u64 * self.stride - self.edges) as usize
            && row < sources.len()
        {
            self.sample.push((sources[row], targets[row]));
            if self.sample.len() == MOST_SAMPLED_EDGES {
                self.sample = self.sample.iter().copied().step_by(2).collect();
                self.stride *= 2;
            }
        }
    }

    /// About how much more disk it takes to sort the edges and store the graph.
    pub fn disk_to_finish(&self) -> u64 {
        let arrays = 2 * self.edges * (4 + self.profile.kind().width() as u64) + 24 * self.vertices() as u64;
        // The runs replace the spool as it is read, and the arrays replace the runs.
        let spool = self.spool.spilled_bytes();
        arrays.max(2 * spool) - spool
    }

    fn too_many_vertices(&self, census: &Census) -> Error {
        let state = census.peak_bytes() + COUNT_BYTES * census.ids();
        self.workspace.too_small(&format!("about {} vertices", census.ids()), state)
    }

    /// Orders the vertices and sorts the edges. The outgoing neighbours go to `neighbors`, if given.
    pub fn finish(self, neighbors: Option<ArrayWriter>) -> Result<Built> {
        if let Some(census) = &self.census {
            return Err(self.too_many_vertices(census));
        }
        let Self { workspace, undirected, duplicates, counts: [outgoing, incoming], spool, profile, .. } =
            self;
        let (sorted, by_rank) = self.interner.finish();
        let sorted = park_ids(sorted, &workspace)?;
        let by_rank = workspace.park(by_rank.into())?;
        let degree = |&code: &u32| {
            outgoing[code as usize].saturating_add(incoming.get(code as usize).copied().unwrap_or(0))
        };
        let degrees: Vec<u32> = by_rank.iter().map(degree).collect();
        drop(incoming);

        let rank_of = inverse(&by_rank);
        let ranked = |&(source, target): &(u32, u32)| (rank_of[source as usize], rank_of[target as usize]);
        let sample: Vec<_> = self.sample.iter().map(ranked).collect();
        let first_pass = || {
            let (profile, duplicates) = (Profile::UNIT, Duplicates::Merge);
            let sorter =
                Sorter { counts: &degrees, profile, both_ways: true, duplicates, workspace: &workspace };
            let unweighted =
                |block: EdgeBlock| EdgeBlock { weights: Weights::Unit, ..block.renumbered(&rank_of) };
            Ok(sorter.sort(spool.clone().into_blocks(&unweighted), None)?.csr)
        };
        let order = order::choose(&Evidence { degrees: &degrees, sample: &sample, rows: Some(&first_pass) })?;
        drop((degrees, rank_of));

        let ids = Arc::new(Dictionary::arrange(sorted, order, &workspace)?);
        let renumbered = ids.renumbering(&by_rank);
        let counts: Vec<u32> =
            ids.ranks().iter().map(|&rank| outgoing[by_rank[rank as usize] as usize]).collect();
        drop((outgoing, by_rank));
        workspace.hold_vertex_state(sorting_state(ids.len()));

        let sorter =
            Sorter { counts: &counts, profile, both_ways: undirected, duplicates, workspace: &workspace };
        let renumber = |block: EdgeBlock| block.renumbered(&renumbered);
        let numbered = self.rows.map(|rows| rows.finish(|| spool.clone().into_blocks(&renumber), &sorter));
        let numbered = numbered.transpose()?;
        let may_be_mirrored =
            undirected && duplicates == Duplicates::Count && profile.kind() == WeightKind::Unit;
        let balance = may_be_mirrored.then(Balance::default);
        let renumber = |block: EdgeBlock| {
            let block = block.renumbered(&renumbered);
            balance.iter().for_each(|balance| balance.add(&block));
            block
        };
        let rows = sorter.sort(spool.into_blocks(&renumber), neighbors)?;
        let tally = rows.tally;
        let is_mirrored =
            balance.as_ref().is_some_and(|balance| balance.is_zero() && tally.has_each_edge_twice());
        let graph =
            if undirected { Graph::symmetric(ids, rows) } else { Graph::directed(ids, rows, workspace)? };
        Ok(Built { graph, tally, is_mirrored, rows: numbered })
    }
}
