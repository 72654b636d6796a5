//! The communication between the machines of a cluster that share a propagation.
//!
//! Each machine has the rows of its own vertices, all the seeds, and a slot for every vertex's value. It runs
//! a step on its rows as a single machine would, and then exchanges what the step found.

use bytemuck::{Pod, Zeroable};

use crate::error::Result;
use crate::storage::Bitmap;

/// Collective operations: all machines make the same calls in the same order. Once one of them has stopped
/// early and called [`all_finish`](Self::all_finish), the call that the others are making fails.
pub(crate) trait Exchange {
    /// The vertices whose rows this machine has.
    fn own(&self) -> &Bitmap;

    /// Whether all machines have finished, given whether this one has, or the failure that ended
    /// its work. A failure of any machine's own is a failure everywhere.
    fn all_finish(&self, has_finished: Result<bool>) -> Result<bool>;

    /// Every machine's `value`.
    fn all_gather(&self, value: u64) -> Result<Vec<u64>>;

    /// Sends each message to the owner of its target. Gives those that arrive, and the combined status.
    fn send_to_owners(&self, messages: Vec<Message>, status: Status) -> Result<(Vec<Message>, Status)>;

    /// This machine's vertices among those that any has found.
    fn to_owners(&self, found: VertexSet) -> Result<VertexSet>;

    /// The union of all machines' `own` vertices, and the sum of their `edges`.
    fn to_all(&self, own: VertexSet, edges: u64) -> Result<(VertexSet, u64)>;

    /// Replaces each entry of a vertex array by that of the vertex's owner.
    fn gather_owned(&self, array: &mut [u32]) -> Result<()>;

    /// Sends `vertices` to every other machine, and gives their lists, concatenated.
    fn broadcast(&self, vertices: Vec<u32>) -> Result<Vec<u32>>;
}

/// A relaxation of another machine's vertex. The key is in the back end's own encoding, and the least wins.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Message {
    pub key: u64,
    pub target: u32,
    /// The parent that goes with the key, if parents are kept.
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
    pub fn into_list(self) -> Vec<u32> {
        match self {
            Self::Listed(vertices) => vertices,
            Self::Bitmap(words) => Bitmap { words: words.into() }.members(),
        }
    }
}

/// The roots of a forest from which all machines start a union-find, so that only the few links
/// made after that have to travel. A vertex's parent is never a greater vertex.
pub(crate) struct CommonRoots(Vec<u64>);

impl CommonRoots {
    /// Gives every vertex the parent that its owner has chosen.
    pub fn new(peers: &dyn Exchange, parents: &mut [u32]) -> Result<Self> {
        peers.gather_owned(parents)?;
        parents.iter_mut().zip(0..).for_each(|(parent, vertex)| *parent = vertex.min(*parent));
        Ok(Self(roots(parents).collect()))
    }

    /// The links that the other machines have made since, in return for those in `parents`.
    pub fn exchange_links(self, peers: &dyn Exchange, parents: &[u32]) -> Result<Vec<[u32; 2]>> {
        let linked = self.0.into_iter().zip(roots(parents)).map(|(before, now)| before & !now);
        let linked = VertexSet::Bitmap(linked.collect()).into_list();
        let ends =
            peers.broadcast(linked.into_iter().flat_map(|root| [root, parents[root as usize]]).collect())?;
        Ok(ends.as_chunks().0.to_vec())
    }
}

/// The words of a bitmap of the vertices that are their own parents.
fn roots(parents: &[u32]) -> impl Iterator<Item = u64> {
    parents.chunks(64).zip((0u32..).step_by(64)).map(|(parents, first)| {
        parents
            .iter()
            .zip(0..64)
            .fold(0, |word, (&parent, bit)| word | u64::from(parent == first + bit) << bit)
    })
}
