//! The methods of propagation, each with the policy that its rounds follow.

use crate::storage::Value;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Method {
    /// Breadth-first search: the first value that a vertex gets is its last. `None` if there are no values.
    Levels(Option<Depths>),
    /// Delta-stepping: no edge improves a value, so vertices are taken best first, a bucket at a time.
    Buckets(Buckets),
    /// Values pass unchanged along a symmetric relation: each component takes its best seed's.
    UnionFind,
    /// Bellman-Ford: each round takes every vertex that the last one improved.
    Frontier {
        /// The term may not be monotone, so a round must read only the last round's values.
        synchronous: bool,
        cycles: Cycles,
    },
}

/// What it means if going round a cycle improves a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cycles {
    /// The term does more than add, so the values may yet settle.
    Unknown,
    /// The term only adds, and exactly, so the cycle improves for ever.
    Diverge,
    /// The term only adds, but the gain may be rounding.
    MayRound,
}

impl Method {
    pub fn is_synchronous(&self) -> bool {
        matches!(self, Self::Frontier { synchronous: true, .. })
    }

    /// Whether an improving cycle would make the rounds endless, so that they must look for one.
    pub fn seeks_cycles(&self) -> bool {
        matches!(self, Self::Frontier { cycles: Cycles::Diverge | Cycles::MayRound, .. })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Levels(_) => "direction-optimizing BFS",
            Self::Buckets(_) => "delta-stepping",
            Self::UnionFind => "sampled union-find",
            Self::Frontier { synchronous: false, .. } => "Bellman-Ford",
            Self::Frontier { synchronous: true, .. } => "synchronous Bellman-Ford",
        }
    }
}

/// The value of each level: all seeds have `first`, and every edge adds `step`, of the same type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Depths {
    pub first: Value,
    pub step: Value,
}

/// A level is pulled if the frontier has more than one in this many of the unexplored edges (Beamer,
/// Asanović and Patterson, "Direction-optimizing breadth-first search"),
pub(crate) const PULL_EDGE_SHARE: u64 = 8;
/// unless it has fewer edges than one in this many of the vertices.
pub(crate) const PUSH_VERTEX_SHARE: u64 = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Buckets {
    /// The span of one bucket, on `scale`. Any width gives the same answer.
    pub width: f64,
    /// How far a typical edge moves a value, on `scale`.
    pub step: f64,
    pub scale: Scale,
    pub whole_sums: Option<WholeSums>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    /// The value itself, or an id's rank.
    Linear,
    /// Its base-2 logarithm, for products.
    Logarithmic,
}

/// The term is `State + Weight` under a minimum, and no seed or weight is negative or has a
/// fraction. A back end may then compute in `u32`, which is exact while no sum passes `limit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WholeSums {
    /// Below 2^31, and no seed or weight is above it, so one more addition cannot wrap.
    pub limit: u32,
}
