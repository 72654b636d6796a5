//! The merge hook of a propagation, as rounds of messages.

use serde::{Deserialize, Serialize};

use crate::cluster::net::Mesh;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::kernel::propagate::{Bid, Level, Merge, Outlook};
use crate::storage::{Bitmap, Buffer};

/// The vertices that a bitmap has in the room of one that is listed.
const BITS_PER_LISTED: usize = u32::BITS as usize;

pub(super) struct MeshMerge<'a> {
    pub mesh: &'a Mesh,
    pub ranges: &'a Ranges,
}

/// Some of one worker's vertices, in whichever form is smaller.
#[derive(Serialize, Deserialize)]
enum Cut {
    Listed(Buffer<u32>),
    Marked(Buffer<u64>),
}

impl MeshMerge<'_> {
    /// The vertices of a level that belong to each of `owners`.
    fn cut(&self, level: Level, owners: std::ops::Range<usize>) -> Vec<Cut> {
        let ranges = self.ranges;
        let words = match level {
            Level::Listed(vertices)
                if vertices.len() * BITS_PER_LISTED <= ranges.ids.len() / ranges.nodes =>
            {
                let mut lists = vec![Vec::new(); ranges.nodes];
                vertices.into_iter().for_each(|vertex| lists[ranges.owner(vertex)].push(vertex));
                return lists.drain(owners).map(|list| Cut::Listed(list.into())).collect();
            }
            Level::Listed(vertices) => Bitmap::of(ranges.ids.len(), vertices).words,
            Level::Marked(words) => words.into(),
        };
        let cut = |owner: usize| match (Bitmap { words: ranges.cut_bits(owner, Some(&words)) }) {
            cut if cut.count() * BITS_PER_LISTED > ranges.count(owner) => Cut::Marked(cut.words),
            cut => Cut::Listed(ranges.members(owner, &cut.words).collect()),
        };
        owners.map(cut).collect()
    }

    /// The union of cuts, each with its owner.
    fn unite(&self, cuts: Vec<(usize, Cut)>) -> Result<Level> {
        let (mut listed, mut words) = (Vec::new(), Vec::new());
        for (owner, cut) in cuts {
            match cut {
                Cut::Listed(vertices) => listed.extend_from_slice(self.checked(&vertices)?),
                Cut::Marked(cut) => {
                    words.resize(self.own().words.len(), 0);
                    self.ranges.add_bits(owner, &cut, &mut words);
                }
            }
        }
        if words.is_empty() {
            listed.sort_unstable();
            listed.dedup();
            return Ok(Level::Listed(listed));
        }
        listed.into_iter().for_each(|vertex| words[vertex as usize / 64] |= 1 << (vertex % 64));
        Ok(Level::Marked(words))
    }

    fn checked<'v>(&self, vertices: &'v [u32]) -> Result<&'v [u32]> {
        if self.ranges.ids.holds(vertices) { Ok(vertices) } else { Err(malformed()) }
    }
}

impl Merge for MeshMerge<'_> {
    fn own(&self) -> &Bitmap {
        &self.ranges.own
    }

    fn all_finish(&self, has_finished: Result<bool>) -> Result<bool> {
        self.mesh.all_finish(has_finished)
    }

    fn poll(&self, answer: u64) -> Result<Vec<u64>> {
        self.mesh.all_gather(answer)
    }

    fn deliver(&self, bids: Vec<Bid>, outlook: Outlook) -> Result<(Vec<Bid>, Outlook)> {
        let mut outgoing = vec![Vec::new(); self.mesh.nodes()];
        bids.into_iter().for_each(|bid| outgoing[self.ranges.owner(bid.target)].push(bid));
        let arrived =
            self.mesh.all_to_all(outgoing.into_iter().map(|bids| (Buffer::from(bids), outlook)).collect())?;
        let bids = Vec::from_iter(arrived.iter().map(|(bids, _)| &bids[..])).concat();
        let is_sound = |bid: &Bid| (bid.target.max(bid.source) as usize) < self.ranges.ids.len();
        let least =
            |part: fn(&Outlook) -> Option<u64>| arrived.iter().filter_map(|(_, theirs)| part(theirs)).min();
        let edges = arrived.iter().map(|(_, theirs)| theirs.edges).fold(0, u64::saturating_add);
        let nearest =
            Outlook { bucket: least(|theirs| theirs.bucket), horizon: least(|theirs| theirs.horizon), edges };
        if bids.iter().all(is_sound) { Ok((bids, nearest)) } else { Err(malformed()) }
    }

    fn to_owners(&self, found: Level) -> Result<Level> {
        let arrived = self.mesh.all_to_all(self.cut(found, 0..self.mesh.nodes()))?;
        self.unite(arrived.into_iter().map(|cut| (self.mesh.index, cut)).collect())
    }

    fn to_all(&self, own: Level, edges: u64) -> Result<(Level, u64)> {
        let own = self.cut(own, self.mesh.index..self.mesh.index + 1).remove(0);
        let (cuts, edges): (Vec<Cut>, Vec<u64>) = self.mesh.all_gather((own, edges))?.into_iter().unzip();
        Ok((
            self.unite(cuts.into_iter().enumerate().collect())?,
            edges.into_iter().fold(0, u64::saturating_add),
        ))
    }

    fn splice(&self, array: &mut [u32]) -> Result<()> {
        self.mesh.splice(array, self.ranges.ranges.iter().cloned())
    }

    fn swap(&self, vertices: Vec<u32>) -> Result<Vec<u32>> {
        let mut lists = self.mesh.all_gather(Buffer::from(vertices))?;
        lists.remove(self.mesh.index);
        Ok(lists.iter().map(|list| self.checked(list)).collect::<Result<Vec<_>>>()?.concat())
    }
}
