//! Rounds in which the owners of a frontier offer its values along their edges.
//!
//! A worker remembers the best that it has offered each vertex of another, and sends only what
//! beats that. A round reads only the values that it started with, as the general plan does.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::keys::UNREACHED;
use super::offers::{Offer, Piece};
use super::{Job, State};
use crate::cluster::node::kernels::misfit;
use crate::error::Result;
use crate::kernel::eval::BATCH;
use crate::kernel::propagate::{Method, Scale};
use crate::plan::Parent;
use crate::storage::{Bitmap, Buffer};

/// A level pulls if its frontier has one in this many of the unexplored edges, and of the vertices.
const PULL_SHARE: u64 = 24;
const VERTICES_PER_TASK: usize = 1 << 12;
/// Past this many visits for each vertex, it is left to the general plan to tell whether it ends.
const MOST_VISITS: u64 = 256;
const SPARE_ROUNDS: u64 = 1 << 12;

/// A worker's best pending bucket.
#[derive(Serialize, Deserialize)]
struct Pending {
    bucket: i64,
    vertices: u64,
    /// Counted for levels only, as is the range of the keys.
    edges: u64,
    keys: (u64, u64),
}

pub(super) struct Rounds<'a> {
    job: &'a Job<'a>,
    state: State,
    /// This worker's vertices that have a value to pass on, with their keys at the time.
    buckets: BTreeMap<i64, Vec<(u32, u64)>>,
    /// For each worker, what its vertices have been offered in this round.
    outboxes: Vec<Vec<Offer>>,
    /// This worker's vertices that a pull could still reach, once there has been one.
    waiting: Option<Vec<u32>>,
}

impl<'a> Rounds<'a> {
    pub fn run(job: &'a Job, state: State, seeds: impl Iterator<Item = Offer>) -> Result<State> {
        let outboxes = vec![Vec::new(); job.mesh.nodes()];
        let mut rounds = Self { job, state, buckets: BTreeMap::new(), outboxes, waiting: None };
        seeds.for_each(|seed| rounds.accept(seed));
        let vertices = job.ranges.ids.len() as u64;
        let mut may_pull =
            matches!(job.method, Method::Levels { .. }) && job.step.is_uniform() && job.ways().len() == 1;
        let (mut unexplored, mut visits) = (job.shard.facts.entries, 0);
        for _ in 0..2 * vertices + SPARE_ROUNDS {
            job.monitor.check()?;
            let pending: Vec<Pending> =
                job.mesh.all_gather(rounds.pending(may_pull)?)?.into_iter().flatten().collect();
            let Some(bucket) = pending.iter().map(|pending| pending.bucket).min() else {
                return Ok(rounds.state);
            };
            let due = || pending.iter().filter(|pending| pending.bucket == bucket);
            visits += due().map(|pending| pending.vertices).sum::<u64>();
            if visits > MOST_VISITS * vertices + SPARE_ROUNDS {
                break;
            }
            let (key, edges) = (pending[0].keys.0, due().map(|pending| pending.edges).sum::<u64>());
            may_pull &= due().all(|pending| pending.keys == (key, key));
            let frontier = rounds.buckets.remove(&bucket).unwrap_or_default();
            if may_pull && edges * PULL_SHARE > unexplored.max(vertices) {
                rounds.pull(&frontier, key)?;
            } else {
                rounds.push(&frontier)?;
            }
            unexplored = unexplored.saturating_sub(edges);
        }
        Err(misfit())
    }

    /// Drops the entries that a better value has replaced, until a bucket has some left.
    fn pending(&mut self, measures: bool) -> Result<Option<Pending>> {
        let rows = &self.job.shard.outgoing.graph.outgoing.csr.get()?.rows;
        while let Some(mut first) = self.buckets.first_entry() {
            first.get_mut().retain(|&(vertex, key)| self.state.keys[vertex as usize] == key);
            if first.get().is_empty() {
                first.remove();
                continue;
            }
            let mut pending = Pending {
                bucket: *first.key(),
                vertices: first.get().len() as u64,
                edges: 0,
                keys: (UNREACHED, 0),
            };
            for &(vertex, key) in if measures { &first.get()[..] } else { &[] } {
                pending.edges += rows.range(vertex as usize).len() as u64;
                pending.keys = (pending.keys.0.min(key), pending.keys.1.max(key));
            }
            return Ok(Some(pending));
        }
        Ok(None)
    }

    #[inline]
    fn accept(&mut self, offer: Offer) {
        let (job, State { keys, parents }, target) = (self.job, &mut self.state, offer.target as usize);
        let improves = offer.key < keys[target];
        let rank = |vertex: u32| job.ranges.ids.ranks()[vertex as usize];
        let wins_tie = || {
            job.parent == Some(Parent::Least)
                && offer.key == keys[target]
                && rank(offer.source) < rank(parents[target])
        };
        if !improves && !wins_tie() {
            return;
        }
        keys[target] = offer.key;
        if let Some(parent) = parents.get_mut(target) {
            *parent = offer.source;
        }
        let owner = job.ranges.owner(offer.target);
        if owner != job.mesh.index {
            self.outboxes[owner].push(offer);
        } else if improves {
            let bucket = match &job.method {
                Method::Buckets(buckets) => {
                    let scale =
                        |size: f64| if buckets.scale == Scale::Linear { size } else { size.abs().log2() };
                    (job.keys.measure(offer.key, scale) / buckets.width) as i64
                }
                _ => 0,
            };
            self.buckets.entry(bucket).or_default().push((offer.target, offer.key));
        }
    }

    fn push(&mut self, frontier: &[(u32, u64)]) -> Result<()> {
        let (job, threads) = (self.job, rayon::current_num_threads());
        let (step, keys, slack) = (&job.step, &job.keys, u64::from(job.parent == Some(Parent::Least)));
        for way in job.ways() {
            let (graph, rows) = (&way.graph, &way.graph.outgoing.csr.get()?.rows);
            let mut pieces = frontier.iter().flat_map(|&(source, key)| {
                let row = rows.range(source as usize);
                row.clone().step_by(BATCH).map(move |start| Piece {
                    source,
                    key,
                    entries: start..row.end.min(start + BATCH),
                })
            });
            let mut batches = std::iter::from_fn(|| {
                let (mut batch, mut edges) = (Vec::new(), 0);
                while let Some(piece) = (edges < BATCH).then(|| pieces.next()).flatten() {
                    edges += piece.entries.len();
                    batch.push(piece);
                }
                (!batch.is_empty()).then_some(batch)
            });
            // Threads find a wave's offers together, and one applies the few that are left.
            while let wave @ [_, ..] = &batches.by_ref().take(8 * threads - 7).collect::<Vec<_>>()[..] {
                job.monitor.check()?;
                let best = &self.state.keys[..];
                let offers = |batch: &Vec<Piece>| {
                    step.offers(graph, batch, keys, |target, key| key + 1 - slack <= best[target as usize])
                };
                let offers = wave.par_iter().map(offers).collect::<Result<Vec<_>>>()?;
                offers.into_iter().flatten().for_each(|offer| self.accept(offer));
            }
        }
        let best = &self.state.keys;
        let standing = |outbox: &mut Vec<Offer>| {
            outbox.drain(..).filter(|offer| best[offer.target as usize] == offer.key).collect()
        };
        let outgoing: Vec<Buffer<Offer>> = self.outboxes.iter_mut().map(standing).collect();
        job.mesh
            .all_to_all(outgoing)?
            .iter()
            .flat_map(|offers| offers.iter())
            .for_each(|&offer| self.accept(offer));
        Ok(())
    }

    /// Finds the next level from the unreached vertices, given a frontier whose keys are all `key`.
    fn pull(&mut self, frontier: &[(u32, u64)], key: u64) -> Result<()> {
        let Job { mesh, ranges, shard, .. } = *self.job;
        let own = Bitmap::of(ranges.ids.len(), frontier.iter().map(|(vertex, _)| *vertex));
        let frontier = ranges.splice_bits(&mesh.all_gather(ranges.cut_bits(mesh.index, Some(&own)))?);
        let (key, side) = (self.job.step.after(&self.job.keys, &[key])?[0], &shard.incoming.graph.outgoing);
        let (csr, firsts, best) = (side.csr.get()?, &side.first_neighbors.get()?[..], &self.state.keys[..]);
        let waiting =
            self.waiting.take().map_or_else(|| shard.incoming.filled.get().map(Bitmap::members), Ok)?;
        let search = |vertices: &[u32]| {
            let (mut found, mut missed) = (Vec::with_capacity(vertices.len()), Vec::new());
            let is_in = |source: &u32| frontier.contains(*source as usize);
            for &target in vertices.iter().filter(|&&vertex| best[vertex as usize] == UNREACHED) {
                let first = Some(firsts[target as usize]).filter(is_in);
                match first.or_else(|| csr.row(target as usize).iter().copied().find(is_in)) {
                    Some(source) => found.push((target, source)),
                    None => missed.push(target),
                }
            }
            (found, missed)
        };
        let (found, missed): (Vec<_>, Vec<_>) = waiting.par_chunks(VERTICES_PER_TASK).map(search).unzip();
        let level = self.buckets.entry(0).or_default();
        level.reserve(found.iter().map(Vec::len).sum());
        for (target, source) in found.into_iter().flatten() {
            self.state.keys[target as usize] = key;
            if let Some(parent) = self.state.parents.get_mut(target as usize) {
                *parent = source;
            }
            level.push((target, key));
        }
        self.waiting = Some(missed.concat());
        Ok(())
    }
}
