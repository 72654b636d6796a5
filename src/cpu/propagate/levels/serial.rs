//! Levels of a few edges each, as on a long path, found by a plain loop on one thread.

use super::super::frontier::FEW_EDGES;
use super::Levels;
use crate::cpu::edge_batch::EdgeView;

impl Levels<'_> {
    pub(super) fn is_serial(&self) -> bool {
        let search = &self.search;
        self.edges <= FEW_EDGES as u64
            && !search.is_filtered()
            && search.sources.is_none()
            && search.job.own.is_none()
    }

    /// Goes on for up to `most` levels while they have few edges, and tells how many it took.
    pub(super) fn run_serially(&mut self, most: u64) -> u64 {
        self.bitmap_to_lists();
        let (mut frontier, mut next, mut levels) = (Vec::new(), Vec::new(), 0);
        self.frontier.parts().for_each(|(list, _)| frontier.append(list));
        while levels < most && self.edges <= FEW_EDGES as u64 && self.next_depth() {
            let (search, mut edges) = (&self.search, 0);
            for view in &search.outgoing {
                for &source in &frontier {
                    for &target in view.csr.row(source as usize) {
                        if search.claim_alone(target) {
                            search.set_parent(target, source);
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
        self.set_list(frontier);
        levels
    }
}
