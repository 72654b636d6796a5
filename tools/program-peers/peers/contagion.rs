//! Things that spread from vertex to vertex.

use twox_hash::XxHash64;

use crate::csr::Csr;
use crate::workload::{Workload, by_vertex, row};

pub fn threshold_cascade(graph: Csr) -> Workload {
    let seeds = graph.one_in(5);
    let rows = seeds.clone().into_iter().map(|seed| seed.to_string());
    let peer = move |graph: &Csr| {
        let (mut heard, mut has_adopted) = (vec![0_u32; graph.len()], vec![false; graph.len()]);
        seeds.iter().for_each(|&seed| has_adopted[seed as usize] = true);
        let mut untold = seeds.clone();
        while let Some(u) = untold.pop() {
            for &v in graph.neighbors(u) {
                if !has_adopted[v as usize] {
                    heard[v as usize] += 1;
                    if 10 * heard[v as usize] as usize >= 3 * graph.degree(v) {
                        has_adopted[v as usize] = true;
                        untold.push(v);
                    }
                }
            }
        }
        by_vertex(has_adopted, |v, has_adopted| has_adopted.then(|| row![v]))
    };
    Workload::new(graph, peer).with_table("Seed(long seed)", rows)
}

/// `$random`, as the language defines it.
fn random(keys: [u32; 4]) -> f64 {
    let hash = keys.iter().fold(0, |seed, &key| XxHash64::oneshot(seed, &(key as u64).to_le_bytes()));
    (hash >> 11) as f64 / (1_u64 << 53) as f64
}

pub fn epidemic(graph: Csr) -> Workload {
    Workload::from_hub(graph, |graph, source| {
        let (mut caught, mut sick, mut day) = (vec![u32::MAX; graph.len()], vec![source], 0);
        caught[source as usize] = 0;
        while !sick.is_empty() {
            for place in 0..sick.len() {
                let u = sick[place];
                for &v in graph.neighbors(u) {
                    if caught[v as usize] == u32::MAX && random([7, u, v, day]) < 0.3 {
                        caught[v as usize] = day + 1;
                        sick.push(v);
                    }
                }
            }
            day += 1;
            sick.retain(|&v| day < caught[v as usize] + 3);
        }
        by_vertex(caught, |v, day| (day != u32::MAX).then(|| row![v, day]))
    })
}
