//! The communication between the machines of a cluster that share a propagation.
//!
//! Each machine has the rows and the seeds of its own vertices. It also has a slot for each *mirror*: another
//! machine's vertex that those rows touch. It runs a step on its rows as a single machine would, and then
//! exchanges what the step found.

use bytemuck::{Pod, Zeroable};

use super::Interval;
use super::choose::SeedValues;
use crate::error::Result;
use crate::storage::{Bitmap, Buffer};

/// Those that can fail are collective: all machines make the same calls in the same order. Once one of them has
/// stopped early and called [`all_finish`](Self::all_finish), the call that the others are making fails.
pub(crate) trait Exchange {
    /// The vertices whose rows this machine has.
    fn own(&self) -> &Bitmap;

    /// How many the whole graph has.
    fn vertices(&self) -> usize;

    /// What all machines call these vertices. The order is kept, and vertex 0 is number 0 everywhere.
    fn numbers(&self, vertices: &[u32]) -> Vec<u32>;

    /// The own vertex or mirror that has this number.
    fn vertex(&self, number: u32) -> Option<u32>;

    /// Whether all machines have finished, given whether this one has, or the failure that ended
    /// its work. A failure of any machine's own is a failure everywhere.
    fn all_finish(&self, has_finished: Result<bool>) -> Result<bool>;

    /// Every machine's `value`.
    fn all_gather(&self, value: u64) -> Result<Vec<u64>>;

    /// Every machine's findings.
    fn all_findings(&self, own: Findings) -> Result<Vec<Findings>>;

    /// All machines' pairs of numbers.
    fn all_pairs(&self, own: Vec<[u32; 2]>) -> Result<Vec<[u32; 2]>>;

    /// Sends each message to the owner of its target. Gives those that arrive, and the combined status.
    fn send_to_owners(&self, messages: Vec<Message>, status: Status) -> Result<(Vec<Message>, Status)>;

    /// This machine's vertices among those that any has found.
    fn to_owners(&self, found: VertexSet) -> Result<VertexSet>;

    /// The `own` vertices and the mirrors of those that other machines give, with the sum of all their `sizes`.
    fn to_mirrors(&self, own: VertexSet, size: LevelSize) -> Result<(VertexSet, LevelSize)>;

    /// In one round, the vertices here that other machines have `found`, and how many all have found.
    fn announce(&self, found: &[u32]) -> Result<(Vec<u32>, u64)>;

    /// The array with each mirror's entry taken from its owner.
    fn owners_entries(&self, array: &[u32]) -> Result<Buffer<u32>>;
}

/// What one machine knows that bears on the choice of a method.
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Findings {
    /// Of each variable of the term.
    pub(super) ranges: Vec<Interval>,
    pub(super) ends_alike: bool,
    pub(super) median_weight: Option<f64>,
    pub(super) seeds: Option<SeedValues>,
}

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct LevelSize {
    pub vertices: u64,
    pub edges: u64,
}

/// A relaxation of another machine's vertex. The key is in the back end's own encoding, and the least wins.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Message {
    pub key: u64,
    pub target: u32,
    /// The parent that goes with the key, or 0 if parents are not kept.
    pub source: u32,
}

/// A machine's progress. Machines combine it by taking the least bucket and bound, and adding the edges.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Status {
    /// The first bucket that is not empty.
    pub bucket: Option<u64>,
    /// The key beyond which relaxations have been pruned.
    pub bound: Option<u64>,
    /// The edges relaxed since the last exchange.
    pub edges: u64,
}

/// A set of vertices.
pub(crate) enum VertexSet {
    Listed(Vec<u32>),
    /// The words of a bitmap.
    Bitmap(Vec<u64>),
}

impl VertexSet {
    pub fn len(&self) -> usize {
        match self {
            Self::Listed(vertices) => vertices.len(),
            Self::Bitmap(words) => words.iter().map(|word| word.count_ones() as usize).sum(),
        }
    }

    pub fn into_list(self) -> Vec<u32> {
        match self {
            Self::Listed(vertices) => vertices,
            Self::Bitmap(words) => Bitmap { words: words.into() }.members(),
        }
    }
}
