//! A count of each vertex's sources, brought up to date on one thread while few of them change.

use std::sync::Arc;

use super::Cpu;
use crate::attempt::{Attempt, OrDecline, require};
use crate::kernel::counts::{CountSteps, Kept, Recount};
use crate::kernel::{Array, Presence};
use crate::limits::{Lease, Limits};
use crate::storage::{Bitmap, Buffer, Column, Csr, Graph};

/// `spmv` reads this many edges on each thread in the time that it takes to follow one here.
const EDGES_PER_FOLLOWED_EDGE: usize = 2;
/// Catching up may add one part in this many to the cost of the passes that were left to `spmv`.
const PASSES_PER_CATCH_UP: usize = 4;

struct Counts {
    graph: Graph,
    skips_loops: bool,
    /// The bitmap of the sources that are counted.
    sources: Vec<u64>,
    /// Shared with the last result, which the end of its pass usually lets go.
    counts: Arc<[i32]>,
    /// The edges that `spmv` has read since the counts were last right.
    wasted: usize,
    _lease: Lease,
}

impl CountSteps for Cpu {
    fn recount(&self, job: &Recount, kept: &mut Kept) -> Attempt<Array> {
        if !kept.as_ref().is_some_and(|kept| kept.is::<Counts>()) {
            *kept = Some(Box::new(Counts::of_all(job.graph, job.skips_loops, job.limits)?));
        }
        let kept: &mut Counts =
            kept.as_mut().and_then(|kept| kept.downcast_mut()).or_decline("it has no state")?;
        kept.catch_up(&job.sources.present, job.limits)?;
        Ok(Column::Int(Buffer::owned_by(kept.counts.clone())).into())
    }
}

impl Counts {
    /// With every vertex as a source.
    fn of_all(graph: &Graph, skips_loops: bool, limits: &Limits) -> Attempt<Self> {
        let (vertices, csr) = (graph.vertices(), graph.incoming.csr.get()?);
        let count = |vertex: usize| csr.row(vertex).len() as i32 - skipped_loops(skips_loops, csr, vertex);
        Ok(Self {
            _lease: limits.lease(9 * vertices)?,
            graph: graph.clone(),
            skips_loops,
            sources: (0..vertices.div_ceil(64)).map(|word| all(word, vertices)).collect(),
            counts: (0..vertices).map(count).collect(),
            wasted: 0,
        })
    }

    fn catch_up(&mut self, sources: &Presence, limits: &Limits) -> Attempt<()> {
        let (csr, sources) =
            (self.graph.outgoing.csr.get()?, sources.bitmap()?.map(|bitmap| &bitmap.words[..]));
        let whole = csr.neighbors.len() + self.counts.len();
        let budget = (whole + self.wasted / PASSES_PER_CATCH_UP)
            / (EDGES_PER_FOLLOWED_EDGE * rayon::current_num_threads());
        let (mut changed, mut cost) = (Vec::new(), 0);
        self.wasted += whole;
        for (at, &before) in self.sources.iter().enumerate() {
            let now = sources.map_or_else(|| all(at, self.counts.len()), |words| words[at]);
            for vertex in Bitmap::ones(before ^ now).map(|bit| at * 64 + bit as usize) {
                cost += 1 + csr.rows.range(vertex).len();
                require(cost <= budget, "too many of its sources have changed")?;
                changed.push(vertex as u32);
            }
        }
        let counts = Arc::make_mut(&mut self.counts);
        for vertices in changed.chunks(1 << 10) {
            limits.check()?;
            for vertex in vertices.iter().map(|&vertex| vertex as usize) {
                let (word, bit) = (&mut self.sources[vertex / 64], 1 << (vertex % 64));
                *word ^= bit;
                let step = if *word & bit == 0 { -1 } else { 1 };
                csr.row(vertex).iter().for_each(|&target| counts[target as usize] += step);
                counts[vertex] -= step * skipped_loops(self.skips_loops, csr, vertex);
            }
        }
        self.wasted = 0;
        Ok(())
    }
}

/// The edges in a vertex's row that do not count. Both sides of a graph give the same number.
fn skipped_loops(skips_loops: bool, csr: &Csr, vertex: usize) -> i32 {
    let row = if skips_loops { csr.row(vertex) } else { &[] };
    row.iter().filter(|&&other| other as usize == vertex).count() as i32
}

/// One word of the bitmap of all vertices.
fn all(word: usize, vertices: usize) -> u64 {
    u64::MAX >> 64usize.saturating_sub(vertices - 64 * word)
}
