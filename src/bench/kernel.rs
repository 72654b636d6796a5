//! The benchmark kernels.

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
    /// Strongly connected components.
    StrongComponents,
    /// The core number of each vertex.
    CoreNumbers,
    /// A spanning forest of least weight.
    SpanningForest,
    /// Betweenness, estimated from [`SAMPLES`](Self::SAMPLES) sources.
    Betweenness,
    /// Communities by Louvain's method.
    Louvain,
    /// Connected communities by Leiden's method.
    Leiden,
}

impl Kernel {
    /// Those that are timed unless others are asked for, with the slowest last.
    pub const DEFAULT: [Self; 5] = [Self::Bfs, Self::Sssp, Self::PageRank, Self::Components, Self::Triangles];

    /// Every kernel.
    pub const ALL: [Self; 11] = [
        Self::Bfs,
        Self::Sssp,
        Self::PageRank,
        Self::Components,
        Self::Triangles,
        Self::StrongComponents,
        Self::CoreNumbers,
        Self::SpanningForest,
        Self::Betweenness,
        Self::Louvain,
        Self::Leiden,
    ];

    /// The passes that PageRank runs, whether or not it converges.
    pub const PASSES: i32 = 20;

    /// The sources that betweenness samples.
    pub const SAMPLES: i32 = 8;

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
            Self::StrongComponents => algorithms::STRONG_COMPONENTS,
            Self::CoreNumbers => algorithms::CORE_NUMBERS,
            Self::SpanningForest => algorithms::SPANNING_FOREST,
            Self::Betweenness => algorithms::BETWEENNESS,
            Self::Louvain => algorithms::LOUVAIN,
            Self::Leiden => algorithms::LEIDEN,
        }
    }

    /// Whether its result depends on the weights.
    pub fn reads_weights(self) -> bool {
        matches!(self, Self::Sssp | Self::SpanningForest | Self::Louvain | Self::Leiden)
    }

    /// Whether the value that it gives each vertex is a vertex too.
    pub(super) fn gives_vertices(self) -> bool {
        matches!(self, Self::Components | Self::StrongComponents | Self::Louvain | Self::Leiden)
    }

    pub(super) fn has_source(self) -> bool {
        matches!(self, Self::Bfs | Self::Sssp)
    }
}
