//! Levels of a few edges each, as on a long path, found by a plain loop on one thread.

use super::super::team::FEW_EDGES;
use super::Levels;
use crate::cpu::edge_batch::EdgeView;

impl Levels<'_> {
    pub(super) fn can_walk(&self) -> bool {
        let search = &self.search;
        self.edges <= FEW_EDGES as u64
            && !search.is_filtered()
            && search.sources.is_none()
            && search.job.own.is_none()
    }

    /// Goes on for up to `most` levels while they have few edges, and tells how many it took.
    pub(super) fn walk(&mut self, most: u64) -> u64 {
        self.list_frontier();
        let (mut frontier, mut next, mut levels) = (Vec::new(), Vec::new(), 0);
        self.team.parts().for_each(|(list, _)| frontier.append(list));
        while levels < most && self.edges <= FEW_EDGES as u64 && self.climb() {
            let (search, mut edges) = (&self.search, 0);
            for way in &search.outgoing {
                for &source in &frontier {
                    for &target in way.csr.row(source as usize) {
                        if search.claim_alone(target) {
                            search.adopt(target, source);
                            edges += EdgeView::degree(&search.outgoing, target);
                            next.push(target);
                        }
                    }
                }
            }
            frontier.clear();
            std::mem::swap(&mut frontier, &mut next);
            (self.edges, self.is_settled) = (edges as u64, frontier.is_empty());
            levels += 1;
        }
        self.set_frontier(frontier);
        levels
    }
}
