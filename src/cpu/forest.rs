//! A lock-free union-find.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Each vertex's parent, which has a lower number unless the vertex is a root.
#[derive(Clone, Copy)]
pub(super) struct Forest<'a>(pub &'a [AtomicU32]);

impl Forest<'_> {
    #[inline(always)]
    pub fn parent(self, vertex: u32) -> u32 {
        self.0[vertex as usize].load(Relaxed)
    }

    /// Points a vertex at its grandparent, and returns that.
    #[inline(always)]
    pub fn halve_path(self, vertex: u32) -> u32 {
        let parent = self.parent(vertex);
        let grandparent = self.parent(parent);
        // A root must not be written: another thread may be linking it.
        let nowhere = &AtomicU32::new(0);
        std::hint::select_unpredictable(parent == vertex, nowhere, &self.0[vertex as usize])
            .store(grandparent, Relaxed);
        grandparent
    }

    #[inline(always)]
    pub fn root(self, mut vertex: u32) -> u32 {
        loop {
            let parent = self.parent(vertex);
            let grandparent = self.parent(parent);
            if grandparent == parent {
                return parent;
            }
            self.0[vertex as usize].store(grandparent, Relaxed);
            vertex = grandparent;
        }
    }

    #[inline(always)]
    pub fn link(self, mut a: u32, mut b: u32) {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }
}
