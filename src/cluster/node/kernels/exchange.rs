//! A propagation's collective operations, as rounds of messages on the mesh.

use serde::{Deserialize, Serialize};

use crate::cluster::net::Mesh;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::kernel::propagate::{Exchange, Message, Status, VertexSet};
use crate::storage::{Bitmap, Buffer, sorted_set};

/// The vertices that a bitmap has in the room of one that is listed.
const BITS_PER_LISTED: usize = u32::BITS as usize;

pub(super) struct MeshExchange<'a> {
    pub mesh: &'a Mesh,
    pub ranges: &'a Ranges,
}

/// Some of one worker's vertices, in whichever form is smaller.
#[derive(Serialize, Deserialize)]
enum Cut {
    Listed(Buffer<u32>),
    Marked(Buffer<u64>),
}

impl MeshExchange<'_> {
    /// The vertices of a level that belong to each of `owners`.
    fn cut(&self, level: VertexSet, owners: std::ops::Range<usize>) -> Vec<Cut> {
        let ranges = self.ranges;
        let words = match level {
            VertexSet::Listed(vertices)
                if vertices.len() * BITS_PER_LISTED <= ranges.ids.len() / ranges.nodes =>
            {
                let mut lists = vec![Vec::new(); ranges.nodes];
                vertices.into_iter().for_each(|vertex| lists[ranges.owner(vertex)].push(vertex));
                return lists.drain(owners).map(|list| Cut::Listed(list.into())).collect();
            }
            VertexSet::Listed(vertices) => Bitmap::of(ranges.ids.len(), vertices).words,
            VertexSet::Bitmap(words) => words.into(),
        };
        let cut = |owner: usize| match (Bitmap { words: ranges.cut_bits(owner, Some(&words)) }) {
            cut if cut.count() * BITS_PER_LISTED > ranges.count(owner) => Cut::Marked(cut.words),
            cut => Cut::Listed(ranges.members(owner, &cut.words).collect()),
        };
        owners.map(cut).collect()
    }

    /// The union of cuts, each with its owner.
    fn unite(&self, cuts: Vec<(usize, Cut)>) -> Result<VertexSet> {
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
            return Ok(VertexSet::Listed(sorted_set(listed)));
        }
        listed.into_iter().for_each(|vertex| words[vertex as usize / 64] |= 1 << (vertex % 64));
        Ok(VertexSet::Bitmap(words))
    }

    fn checked<'v>(&self, vertices: &'v [u32]) -> Result<&'v [u32]> {
        if self.ranges.ids.holds(vertices) { Ok(vertices) } else { Err(malformed()) }
    }
}

impl Exchange for MeshExchange<'_> {
    fn own(&self) -> &Bitmap {
        &self.ranges.own
    }

    fn all_finish(&self, has_finished: Result<bool>) -> Result<bool> {
        self.mesh.all_finish(has_finished)
    }

    fn all_gather(&self, answer: u64) -> Result<Vec<u64>> {
        self.mesh.all_gather(answer)
    }

    fn send_to_owners(&self, messages: Vec<Message>, status: Status) -> Result<(Vec<Message>, Status)> {
        let mut outgoing = vec![Vec::new(); self.mesh.nodes];
        messages.into_iter().for_each(|message| outgoing[self.ranges.owner(message.target)].push(message));
        let arrived = self
            .mesh
            .all_to_all(outgoing.into_iter().map(|messages| (Buffer::from(messages), status)).collect())?;
        let messages = Vec::from_iter(arrived.iter().map(|(messages, _)| &messages[..])).concat();
        let is_sound =
            |message: &Message| (message.target.max(message.source) as usize) < self.ranges.ids.len();
        let least =
            |part: fn(&Status) -> Option<u64>| arrived.iter().filter_map(|(_, theirs)| part(theirs)).min();
        let edges = arrived.iter().map(|(_, theirs)| theirs.edges).fold(0, u64::saturating_add);
        let nearest =
            Status { bucket: least(|theirs| theirs.bucket), bound: least(|theirs| theirs.bound), edges };
        if messages.iter().all(is_sound) { Ok((messages, nearest)) } else { Err(malformed()) }
    }

    fn to_owners(&self, found: VertexSet) -> Result<VertexSet> {
        let arrived = self.mesh.all_to_all(self.cut(found, 0..self.mesh.nodes))?;
        self.unite(arrived.into_iter().map(|cut| (self.mesh.index, cut)).collect())
    }

    fn to_all(&self, own: VertexSet, edges: u64) -> Result<(VertexSet, u64)> {
        let own = self.cut(own, self.mesh.index..self.mesh.index + 1).remove(0);
        let (cuts, edges): (Vec<Cut>, Vec<u64>) = self.mesh.all_gather((own, edges))?.into_iter().unzip();
        Ok((
            self.unite(cuts.into_iter().enumerate().collect())?,
            edges.into_iter().fold(0, u64::saturating_add),
        ))
    }

    fn gather_owned(&self, array: &mut [u32]) -> Result<()> {
        self.mesh.splice(array, self.ranges.ranges.iter().cloned())
    }

    fn broadcast(&self, vertices: Vec<u32>) -> Result<Vec<u32>> {
        let mut lists = self.mesh.all_gather(Buffer::from(vertices))?;
        lists.remove(self.mesh.index);
        Ok(lists.iter().map(|list| self.checked(list)).collect::<Result<Vec<_>>>()?.concat())
    }
}
