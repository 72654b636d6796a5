//! Moving vertices between communities.

use rayon::prelude::*;

use crate::csr::Csr;
use crate::workload::{Workload, by_vertex, row};

/// Sixteen passes, in each of which a hashed half of the vertices move at once.
pub fn louvain_level(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let entries = graph.targets.len() as f64;
        let mut communities = Vec::from_iter(graph.vertices());
        for pass in 0..16 {
            let mut totals = vec![0; graph.len()];
            graph.vertices().for_each(|v| totals[communities[v as usize] as usize] += graph.degree(v));
            let choose = |(links, linked): &mut (Vec<u32>, Vec<u32>), v: u32| {
                let (own, degree) = (communities[v as usize], graph.degree(v));
                if (v as u64 + 1) * 2654435761 % 1000003 * (pass + 7919) % 1009 % 2 == 1 {
                    return own;
                }
                for community in graph.neighbors(v).iter().map(|&u| communities[u as usize]) {
                    linked.extend((links[community as usize] == 0).then_some(community));
                    links[community as usize] += 1;
                }
                let mut best = (0.0, own);
                for community in linked.drain(..) {
                    let (count, total) =
                        (std::mem::take(&mut links[community as usize]), totals[community as usize]);
                    let (others, bonus) =
                        if community == own { (total - degree, 1e-9) } else { (total, 0.0) };
                    let gain = count as f64 - (others * degree) as f64 / entries + bonus;
                    if gain > best.0 || (gain == best.0 && community < best.1) {
                        best = (gain, community);
                    }
                }
                best.1
            };
            let vertices = graph.vertices().into_par_iter().with_min_len(graph.len() / 16);
            communities = vertices.map_init(|| (vec![0; graph.len()], Vec::new()), choose).collect();
        }
        by_vertex(communities, |v, community| Some(row![v, community]))
    })
}
