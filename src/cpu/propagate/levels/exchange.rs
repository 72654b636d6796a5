//! On a cluster, combines what each machine has found into one frontier.

use std::sync::atomic::Ordering::Relaxed;

use super::bitmaps::edges_of_words;
use super::{Levels, Step};
use crate::cpu::edge_batch::EdgeView;
use crate::error::Result;
use crate::kernel::propagate::{Exchange, LevelSize, Message, Status, VertexSet};

impl Levels<'_> {
    /// Leaves each mirror as its owner has it, and all machines with the same sizes, so that they take the same next step.
    /// A pull finds only this machine's own vertices, as the seeds are.
    pub(super) fn exchange(&mut self, peers: &dyn Exchange, step: Step, was_small: bool) -> Result<()> {
        let has_parents = !self.search.parents.is_empty();
        if was_small && !has_parents {
            return self.exchange_small(peers);
        }
        let mut found = match self.bitmap.take() {
            Some(words) => VertexSet::Bitmap(words),
            None => VertexSet::Listed(self.frontier.lists().flatten().copied().collect()),
        };
        if step != Step::Pull {
            found =
                if has_parents { self.to_owners_with_parents(peers, found) } else { peers.to_owners(found) }?;
        }
        let size = LevelSize { vertices: found.len() as u64, edges: self.edges_of(&found) };
        let (level, size) = peers.to_mirrors(found, size)?;
        self.enter(level);
        (self.edges, self.is_settled) = (size.edges, size.vertices == 0);
        Ok(())
    }

    /// A small level goes straight to all who may have it, since an exchange then costs more in latency than in bytes.
    fn exchange_small(&mut self, peers: &dyn Exchange) -> Result<()> {
        let mut level: Vec<u32> = self.frontier.lists().flatten().copied().collect();
        let (theirs, found) = peers.announce(&level)?;
        level.extend(theirs.into_iter().filter(|&vertex| self.search.claim_alone(vertex)));
        // Only its owner knows a vertex's degree. Owners are asked only if that could change the next step.
        let (views, job) = (&self.search.outgoing, self.search.job);
        let most_edges = found.saturating_mul(job.edges.graph.facts.max_degree * views.len() as u64);
        self.edges = if self.is_small(most_edges) {
            found * EdgeView::mean_degree(views, job)
        } else {
            peers.all_gather(self.edges_of_list(&level))?.into_iter().fold(0, u64::saturating_add)
        };
        self.is_settled = found == 0;
        self.set_list(level);
        Ok(())
    }

    fn to_owners_with_parents(&self, peers: &dyn Exchange, found: VertexSet) -> Result<VertexSet> {
        let (mut own, foreign): (Vec<u32>, Vec<u32>) =
            found.into_list().into_iter().partition(|&vertex| peers.own().contains(vertex as usize));
        let message = |target: u32| Message {
            key: 0,
            target,
            source: self.search.parents[target as usize].load(Relaxed),
        };
        for message in peers.send_to_owners(foreign.into_iter().map(message).collect(), Status::default())?.0
        {
            if self.search.claim_alone(message.target) {
                self.search.set_parent(message.target, message.source);
                own.push(message.target);
            }
        }
        Ok(VertexSet::Listed(own))
    }

    fn edges_of(&self, level: &VertexSet) -> u64 {
        let views = &self.search.outgoing;
        match level {
            VertexSet::Bitmap(words) => {
                edges_of_words(views, 0, words, self.search.job.edges.graph.vertices())
            }
            VertexSet::Listed(vertices) => self.edges_of_list(vertices),
        }
    }

    fn edges_of_list(&self, vertices: &[u32]) -> u64 {
        vertices.iter().map(|&vertex| EdgeView::degree(&self.search.outgoing, vertex) as u64).sum()
    }

    /// Marks as visited the vertices that only other machines found, and makes the whole level the frontier.
    fn enter(&mut self, level: VertexSet) {
        match level {
            VertexSet::Listed(vertices) => {
                vertices.iter().for_each(|&vertex| _ = self.search.claim_alone(vertex));
                self.set_list(vertices);
            }
            VertexSet::Bitmap(words) => {
                self.search.pack_to_bits();
                self.set_bitmap(words.clone());
                self.bitmap = Some(words);
            }
        }
    }
}
