//! Union-find in three exchanges, however long the paths.
//!
//! Every worker starts from the same forest, with each vertex under its first neighbour. It links
//! its own vertices that lie outside the giant tree, and the workers then swap the links they made.

use super::keys::UNREACHED;
use super::offers::Offer;
use super::{Job, State};
use crate::error::Result;
use crate::storage::{Buffer, Column, large_vec};

const VOTERS: usize = 256;

/// Each vertex's parent, which has a lower number unless the vertex is a root.
struct Forest(Vec<u32>);

pub(super) fn run(job: &Job, mut state: State, seeds: impl Iterator<Item = Offer>) -> Result<State> {
    let Job { mesh, ranges, .. } = *job;
    let mut forest = Forest::of_first_neighbors(job)?;
    let giant = forest.commonest_root();
    let mut links: Vec<[u32; 2]> = Vec::new();
    for way in job.ways() {
        let csr = way.graph.outgoing.csr.get()?;
        for vertices in ranges.of(mesh.index) {
            job.monitor.check()?;
            for vertex in vertices.filter(|&vertex| !csr.rows.range(vertex).is_empty()) {
                for &neighbor in csr.row(vertex) {
                    if forest.root(vertex as u32) == forest.root(giant) {
                        break;
                    }
                    links.extend(forest.link(vertex as u32, neighbor));
                }
            }
        }
    }
    for [a, b] in mesh.all_gather(Buffer::from(links))?.iter().flat_map(|links| links.iter().copied()) {
        forest.link(a, b);
    }
    forest.flatten();

    // A vertex with no edge is alone, so no other worker needs its seed.
    let filled = job.ways().into_iter().map(|way| way.filled.get()).collect::<Result<Vec<_>>>()?;
    let mut seeded = Vec::new();
    for seed in seeds {
        let root = forest.0[seed.target as usize];
        let best = &mut state.keys[root as usize];
        if *best == UNREACHED && filled.iter().any(|filled| filled.contains(seed.target as usize)) {
            seeded.push(root);
        }
        *best = seed.key.min(*best);
    }
    let offer = |root: u32| Offer { key: state.keys[root as usize], target: root, source: root };
    for offer in mesh
        .all_gather(seeded.into_iter().map(offer).collect::<Buffer<_>>())?
        .iter()
        .flat_map(|all| all.iter())
    {
        state.keys[offer.target as usize] = offer.key.min(state.keys[offer.target as usize]);
    }
    for vertex in ranges.of(mesh.index).flatten() {
        state.keys[vertex] = state.keys[forest.0[vertex] as usize];
    }
    Ok(state)
}

impl Forest {
    fn of_first_neighbors(&Job { mesh, ranges, shard, .. }: &Job) -> Result<Self> {
        let firsts = shard.outgoing.graph.outgoing.first_neighbors.get()?;
        let mut own = large_vec(ranges.count(mesh.index));
        for range in ranges.of(mesh.index) {
            own.extend(
                firsts[range.clone()]
                    .iter()
                    .zip(range)
                    .map(|(&first, vertex)| first.min(vertex as u32) as i32),
            );
        }
        let cuts: Vec<Column> = mesh.all_gather(Buffer::from(own))?.into_iter().map(Column::Int).collect();
        let mut forest = Self(large_vec(ranges.ids.len()));
        if let Column::Int(parents) = ranges.splice(&cuts)? {
            forest.0.extend(parents.iter().map(|&parent| parent as u32));
        }
        forest.flatten();
        Ok(forest)
    }

    fn flatten(&mut self) {
        for vertex in 0..self.0.len() {
            self.0[vertex] = self.0[self.0[vertex] as usize];
        }
    }

    fn commonest_root(&self) -> u32 {
        let mut votes: Vec<u32> = self.0.iter().copied().step_by((self.0.len() / VOTERS).max(1)).collect();
        votes.sort_unstable();
        votes.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map_or(0, |same| same[0])
    }

    #[inline(always)]
    fn root(&mut self, mut vertex: u32) -> u32 {
        while self.0[vertex as usize] != vertex {
            let grandparent = self.0[self.0[vertex as usize] as usize];
            self.0[vertex as usize] = grandparent;
            vertex = grandparent;
        }
        vertex
    }

    /// The two roots that this joined, if they were apart.
    #[inline(always)]
    fn link(&mut self, a: u32, b: u32) -> Option<[u32; 2]> {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
        (a != b).then_some([a, b])
    }
}
