//! Makes one level of what each machine has found.

use std::sync::atomic::Ordering::Relaxed;

use super::bitmaps::edges_of_words;
use super::{Levels, Step};
use crate::error::Result;
use crate::kernel::propagate::{Bid, Level, Merge};

impl Levels<'_> {
    /// Leaves all machines with the same frontier and open vertices, so they take the same next step.
    pub(super) fn merge(&mut self, merge: Option<&dyn Merge>, step: Step) -> Result<()> {
        let Some(merge) = merge else { return Ok(()) };
        let mut found = match self.bitmap.take() {
            Some(words) => Level::Marked(words),
            None => Level::Listed(self.team.frontier().flatten().copied().collect()),
        };
        // A pull finds only this machine's own vertices.
        if step != Step::Pull {
            let has_parents = !self.search.parents.is_empty();
            found =
                if has_parents { self.to_owners_with_parents(merge, found) } else { merge.to_owners(found) }?;
        }
        let edges = self.edges_of(&found);
        let (level, edges) = merge.to_all(found, edges)?;
        self.enter(level);
        self.edges = edges;
        Ok(())
    }

    fn to_owners_with_parents(&self, merge: &dyn Merge, found: Level) -> Result<Level> {
        let (mut own, foreign): (Vec<u32>, Vec<u32>) =
            found.into_list().into_iter().partition(|&vertex| merge.own().contains(vertex as usize));
        let bid =
            |target: u32| Bid { key: 0, target, source: self.search.parents[target as usize].load(Relaxed) };
        for bid in merge.deliver(foreign.into_iter().map(bid).collect(), None)?.0 {
            if self.search.claim(bid.target) {
                self.search.adopt(bid.target, bid.source);
                own.push(bid.target);
            }
        }
        Ok(Level::Listed(own))
    }

    fn edges_of(&self, level: &Level) -> u64 {
        let ways = &self.search.outgoing;
        match level {
            Level::Marked(words) => edges_of_words(ways, 0, words, self.search.job.edges.graph.vertices()),
            Level::Listed(vertices) => {
                let rows =
                    vertices.iter().flat_map(|&vertex| ways.iter().map(move |way| way.rows().row(vertex, 0)));
                rows.map(|row| row.len() as u64).sum()
            }
        }
    }

    /// Closes the vertices that only other machines found, and makes the whole level the frontier.
    fn enter(&mut self, level: Level) {
        match level {
            Level::Listed(mut vertices) => {
                vertices.iter().for_each(|&vertex| _ = self.search.claim(vertex));
                self.is_settled = vertices.is_empty();
                self.team.parts().for_each(|(frontier, _)| *frontier = std::mem::take(&mut vertices));
            }
            Level::Marked(words) => {
                self.search.pack_open_to_bits();
                self.settle(words.clone());
                self.is_settled = words.iter().all(|&word| word == 0);
                self.bitmap = Some(words);
            }
        }
    }
}
