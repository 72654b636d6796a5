//! The five benchmark kernels.

use crate::algorithms::{self, Algorithm};

/// A bundled program that has a validator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// Breadth-first depths from a source.
    Bfs,
    /// Shortest distances from a source.
    Sssp,
    /// [`PASSES`](Self::PASSES) passes of PageRank.
    PageRank,
    /// Weakly connected components.
    Components,
    /// The number of triangles.
    Triangles,
}

impl Kernel {
    /// Every kernel, with the slowest last.
    pub const ALL: [Self; 5] = [Self::Bfs, Self::Sssp, Self::PageRank, Self::Components, Self::Triangles];

    /// The passes that PageRank runs, whether or not it converges.
    pub const PASSES: i32 = 20;

    pub(super) const DAMPING: f32 = 0.85;

    /// The name of its program.
    pub fn name(self) -> &'static str {
        self.algorithm().name
    }

    pub(super) fn algorithm(self) -> Algorithm {
        match self {
            Self::Bfs => algorithms::BFS,
            Self::Sssp => algorithms::SSSP,
            Self::PageRank => algorithms::PAGERANK,
            Self::Components => algorithms::COMPONENTS,
            Self::Triangles => algorithms::TRIANGLES,
        }
    }

    pub(super) fn has_source(self) -> bool {
        matches!(self, Self::Bfs | Self::Sssp)
    }
}
