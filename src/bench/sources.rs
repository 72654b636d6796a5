//! Where searches start.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::storage::Graph;

/// Up to `count` distinct random vertices that have an edge to another vertex.
/// They depend on the graph and the seed, and not on the order that the graph is stored in.
pub(super) fn choose(graph: &Graph, count: usize, seed: u64) -> Result<Vec<u32>> {
    let csr = graph.outgoing.csr.get()?;
    let leads_away = |vertex: &u32| csr.row(*vertex as usize).iter().any(|neighbor| neighbor != vertex);
    let mut candidates: Vec<u32> = graph.ids.ascending().par_iter().copied().filter(leads_away).collect();
    if candidates.is_empty() {
        return Err(Error::data(
            "the graph has no edge between two vertices, so a search has nowhere to start",
        ));
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let draws = 0..count.min(candidates.len());
    Ok(draws.map(|_| candidates.swap_remove(random.random_range(0..candidates.len()))).collect())
}
