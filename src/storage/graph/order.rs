//! The choice of the stored vertex order, which decides how local a kernel's accesses are.

use super::Csr;
use crate::error::Result;

/// Smaller graphs fit the cache in any order.
const LEAST_VERTICES: usize = 1 << 12;

/// Degrees are skewed if their standard deviation is this many times their mean.
const SKEW: f64 = 1.0;

/// What the order may depend on. Vertices are numbered by ascending id here.
pub(super) struct Evidence<'a> {
    /// Edge ends at each vertex, in either direction, repeats included.
    pub degrees: &'a [u32],
    /// Up to some thousands of edges, evenly spaced through the input.
    pub sample: &'a [(u32, u32)],
    /// Builds the distinct edges both ways, which costs as much as the graph itself.
    /// `None` where vertices come without edges.
    pub rows: Option<&'a dyn Fn() -> Result<Csr>>,
}

/// The vertices in the order to store them, or `None` for the order of their ids.
/// The budget allows 8 bytes a vertex, the result included.
pub(super) fn choose(evidence: &Evidence) -> Result<Option<Vec<u32>>> {
    let degrees = evidence.degrees;
    Ok((degrees.len() >= LEAST_VERTICES && is_skewed(degrees)).then(|| by_falling_degree(degrees)))
}

fn is_skewed(degrees: &[u32]) -> bool {
    let mean_of = |term: fn(u128) -> u128| {
        degrees.iter().map(|&degree| term(degree.into())).sum::<u128>() as f64 / degrees.len() as f64
    };
    let mean = mean_of(|degree| degree);
    mean_of(|degree| degree * degree) - mean * mean > (SKEW * mean).powi(2)
}

/// A stable counting sort, in which the few hubs share the first class and are sorted after.
fn by_falling_degree(degrees: &[u32]) -> Vec<u32> {
    const HUB: u32 = 1 << 12;
    let class = |degree: u32| (HUB - degree.min(HUB)) as usize;
    let mut starts = vec![0; HUB as usize + 2];
    degrees.iter().for_each(|&degree| starts[class(degree) + 1] += 1);
    let hubs = starts[1];
    (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
    let mut order = vec![0; degrees.len()];
    for (vertex, &degree) in degrees.iter().enumerate() {
        order[starts[class(degree)]] = vertex as u32;
        starts[class(degree)] += 1;
    }
    order[..hubs].sort_by_key(|&vertex| std::cmp::Reverse(degrees[vertex as usize]));
    order
}
