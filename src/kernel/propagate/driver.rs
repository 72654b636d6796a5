//! Chooses a method, and runs its rounds on a back end.

use super::choose::{Evidence, SeedValues};
use super::{
    Among, Bounds, Buckets, Cycles, Domain, Exchange, Findings, Gain, Interval, Job, Method, Progress, Seeds,
    Stop,
};
use crate::attempt::{Attempt, Decline, Exit, OrDecline, decline, require};
use crate::error::{Error, Result};
use crate::kernel::{Backend, Done, Edges, Kernels, Ran, Vertices, coded};
use crate::plan::{EdgeInput, Expr, Propagate};
use crate::storage::{Column, Facts, Graph, with_number};

const FIRST_BATCH: u64 = 16;
/// Bounds the time between checks for cancellation.
const LONGEST_BATCH: u64 = 1 << 12;
/// A term of unknown algebra may go round a cycle many times and still settle.
const EXTRA_ROUNDS: u64 = 1 << 12;
const WEIGHT_SAMPLES: usize = 63;

/// The method that a propagation from one seed would take, with one table at both ends of the edges.
pub(crate) fn method(propagate: &Propagate, facts: &Facts) -> Method {
    let bounds = &Bounds::from_facts(&propagate.term, facts);
    let twin = |input: &EdgeInput| {
        if let EdgeInput::Source(at) = *input { Some([*input, EdgeInput::Target(at)]) } else { None }
    };
    let twins = &Vec::from_iter(propagate.term.inputs.iter().filter_map(twin));
    let evidence =
        Evidence { propagate, bounds, facts, vertices: 1, median_weight: 1.0, ends_alike: true, twins };
    let one = |value: &Expr| with_number!(value.ty(), T => Some((1 as T).into()), _ => None);
    let seed = SeedValues {
        range: Interval::point(1.0),
        whole: true,
        shared: propagate.term.value.as_ref().and_then(one),
    };
    evidence.method_for_any_seeds().unwrap_or_else(|| evidence.method(&seed))
}

/// Chooses the method of a propagation, and passes the job to `run`.
pub(crate) fn with_job<T>(
    edges: &Edges,
    propagate: &Propagate,
    seeds: Seeds,
    peers: Option<&dyn Exchange>,
    run: impl FnOnce(Job) -> Attempt<T>,
) -> Attempt<T> {
    let (graph, mut bounds) = (edges.graph, Bounds::measured(edges)?);
    let mut findings = Findings {
        ranges: bounds.ranges.clone(),
        ends_alike: ends_alike(edges)?,
        median_weight: if edges.term.reads(EdgeInput::Weight) { median_weight(graph)? } else { None },
        seeds: None,
    };
    if let Some(peers) = peers {
        findings.seeds = (!seeds.is_empty()?).then(|| seeds.describe(graph.vertices())).transpose()?;
        findings = merged(peers.all_findings(findings)?, &mut bounds);
    }
    let (bounds, vertices) = (&bounds, peers.map_or(graph.vertices(), Exchange::vertices));
    let evidence = Evidence {
        propagate,
        bounds,
        facts: &graph.facts,
        vertices,
        median_weight: findings.median_weight.unwrap_or(1.0),
        ends_alike: findings.ends_alike,
        // All machines must choose alike, and only some may share an array.
        twins: &if peers.is_none() { twins(edges) } else { Vec::new() },
    };
    let domain = &match &propagate.term.value {
        None => Domain::Reached,
        Some(value) if !value.ty().is_number() => Domain::Ids(value.ty()),
        Some(value) if evidence.only_compares(value) && seeds.are_ids()? => Domain::Ids(value.ty()),
        Some(value) => Domain::Numbers(value.ty()),
    };
    let seeds = &if let Domain::Numbers(_) = domain { seeds.decoded()? } else { seeds };
    let method = &match evidence.method_for_any_seeds() {
        Some(method) => method,
        None => evidence.method(&findings.seeds.map_or_else(|| seeds.describe(vertices), Ok)?),
    };
    let transposed = graph.transposed();
    let backwards = (propagate.both_ways && !graph.facts.symmetric).then_some(&transposed);
    let job = Job {
        edges: *edges,
        backwards,
        propagate,
        seeds,
        domain,
        method,
        bounds,
        own: peers.map(Exchange::own),
        vertices,
        demand: None,
    };
    run(job)
}

impl Kernels {
    /// The vertices that the seeds reach, with their value if any, and then their parent if any. A seed that
    /// nothing improves is its own parent. Declines if the end is [undecided](Stop::Undecided).
    ///
    /// On a cluster, the result is right only for this machine's own vertices, and the method is not union-find.
    pub fn solve(&self, job: Job, peers: Option<&dyn Exchange>) -> Attempt<Ran<Vertices>> {
        let Job { seeds, method, .. } = job;
        if peers.is_none() && seeds.is_empty()? {
            let empty = no_rows(job).or_decline("its values cannot be held in an array")?;
            return Ok(
                self.on_host("there are no seeds", || Ok(Done { value: empty, method: method.name() }))?
            );
        }
        // The CPU and the GPU encode their messages differently, so all machines must use the same.
        let has_accelerator =
            peers.map(|peers| peers.all_gather(self.accelerator.is_some().into())).transpose()?;
        let Ran { value, method, backend, declined } = self.dispatch(&|backend| {
            let is_host = backend.name() == self.host.name();
            require(
                is_host || !has_accelerator.iter().flatten().any(|&has| has == 0),
                "another worker has no GPU",
            )?;
            let value = match self.run_on(backend, job, peers) {
                Ok(reached) => Ok(reached),
                Err(Stop::Undecided(reason)) => Err(reason),
                Err(Stop::OutOfRange) => return decline("a value is out of range"),
                Err(Stop::Exit(exit)) => return Err(exit),
            };
            Ok(Done { value, method: method.name() })
        })?;
        Ok(Ran { value: value?, method, backend, declined })
    }

    /// Sets a job up, and solves it.
    #[cfg(test)]
    pub fn propagate(
        &self,
        edges: &Edges,
        propagate: &Propagate,
        seeds: Seeds,
        peers: Option<&dyn Exchange>,
    ) -> Attempt<Ran<Vertices>> {
        with_job(edges, propagate, seeds, peers, |job| self.solve(job, peers))
    }

    fn run_on(
        &self,
        backend: &dyn Backend,
        job: Job,
        peers: Option<&dyn Exchange>,
    ) -> Result<Vertices, Stop> {
        let outcome = self.run_rounds(backend, job, peers);
        match (if let Some(peers) = peers { agreed(outcome, peers) } else { outcome }, job.method) {
            (Err(Stop::OutOfRange), Method::Buckets(narrow @ Buckets { whole_sums: Some(_), .. })) => {
                let wide = Method::Buckets(Buckets { whole_sums: None, ..narrow.clone() });
                self.run_on(backend, Job { method: &wide, ..job }, peers)
            }
            (outcome, _) => outcome,
        }
    }

    fn run_rounds(
        &self,
        backend: &dyn Backend,
        job: Job,
        peers: Option<&dyn Exchange>,
    ) -> Result<Vertices, Stop> {
        let mut propagation = backend.start_propagation(job)?;
        let vertices = job.vertices as u64;
        let cycles = if let Method::Frontier { cycles, .. } = *job.method { Some(cycles) } else { None };
        let (mut rounds, mut next_check) = (0, FIRST_BATCH);
        loop {
            self.monitor.check()?;
            let batch = (next_check - rounds).min(LONGEST_BATCH);
            if propagation.advance(batch, peers)? == Progress::Settled {
                // A cycle whose gain is lost to rounding still shows as a cycle of parents.
                if cycles == Some(Cycles::MayRound) {
                    stop_at_cycle(propagation.find_cycle(Among::All, peers)?)?;
                }
                return propagation.finish();
            }
            rounds += batch;
            // A search for a cycle reads every vertex, so the searches get ever rarer.
            let is_due = rounds == next_check;
            next_check <<= u32::from(is_due);
            if cycles.is_some() && rounds > 2 * vertices + EXTRA_ROUNDS {
                return Err(Stop::Undecided(Decline("the values keep changing, round after round".into())));
            }
            if is_due && job.method.seeks_cycles() {
                stop_at_cycle(propagation.find_cycle(Among::Pending, peers)?)?;
            }
        }
    }
}

fn stop_at_cycle(gain: Option<Gain>) -> Result<(), Stop> {
    match gain {
        None => Ok(()),
        Some(Gain::Exact) => {
            Err(Error::evaluation("the recursion never settles: a cycle keeps improving its values")
                .with_help("look for a negative cycle, or bound the value with a condition")
                .into())
        }
        Some(Gain::Unproven) => {
            Err(Stop::Undecided(Decline("a cycle improves a value, perhaps only by rounding".into())))
        }
    }
}

/// If any machine has stopped short, all stop in the same way: the most drastic of theirs.
fn agreed(outcome: Result<Vertices, Stop>, peers: &dyn Exchange) -> Result<Vertices, Stop> {
    const OUT_OF_RANGE: u64 = 1;
    const UNDECIDED: u64 = 2;
    let (has_finished, own) = match &outcome {
        Ok(_) => (Ok(true), 0),
        Err(Stop::Exit(Exit::Failed(error))) => (Err(error.clone()), 0),
        Err(Stop::Exit(Exit::Declined(_))) => (Ok(false), 0),
        Err(Stop::OutOfRange) => (Ok(false), OUT_OF_RANGE),
        Err(Stop::Undecided(_)) => (Ok(false), UNDECIDED),
    };
    if peers.all_finish(has_finished)? {
        return outcome;
    }
    let reason = match outcome {
        Err(Stop::Undecided(reason) | Stop::Exit(Exit::Declined(reason))) => reason,
        _ => Decline("another worker declined".into()),
    };
    Err(match peers.all_gather(own)?.into_iter().max() {
        Some(UNDECIDED) => Stop::Undecided(reason),
        Some(OUT_OF_RANGE) => Stop::OutOfRange,
        _ => Stop::Exit(reason.into()),
    })
}

fn no_rows(job: Job) -> Option<Vertices> {
    let ids = &job.edges.graph.ids;
    let value = job.domain.ty().map(|ty| match job.domain {
        Domain::Ids(_) => coded(Vec::new(), ids, ty.clone()),
        _ => Column::empty(ty),
    });
    let parent = job.propagate.parent.map(|_| coded(Vec::new(), ids, ids.ty()));
    Vertices::scatter(ids.clone(), &[], &value.into_iter().chain(parent).collect::<Vec<_>>())
}

/// What all machines' findings come to. It widens the `bounds` to theirs.
fn merged(all: Vec<Findings>, bounds: &mut Bounds) -> Findings {
    for theirs in &all {
        bounds.ranges.iter_mut().zip(&theirs.ranges).for_each(|(own, theirs)| *own = own.hull(*theirs));
    }
    let no_seeds = SeedValues { range: Interval::point(0.0), whole: true, shared: None };
    Findings {
        ranges: bounds.ranges.clone(),
        ends_alike: all.iter().all(|theirs| theirs.ends_alike),
        median_weight: median(all.iter().filter_map(|theirs| theirs.median_weight).collect()),
        seeds: all
            .into_iter()
            .filter_map(|theirs| theirs.seeds)
            .reduce(SeedValues::merged)
            .or(Some(no_seeds)),
    }
}

/// The median of a sample. Using the range would let one outlier set the bucket width.
fn median_weight(graph: &Graph) -> Result<Option<f64>> {
    let (weights, entries) = (graph.outgoing.weights.get()?, graph.outgoing.csr.get()?.neighbors.len());
    let samples = WEIGHT_SAMPLES.min(entries);
    Ok(median(
        (0..samples).map(|sample| weights.get_f64(entries * (2 * sample + 1) / (2 * samples))).collect(),
    ))
}

fn median(mut sample: Vec<f64>) -> Option<f64> {
    sample.sort_unstable_by(f64::total_cmp);
    sample.get(sample.len() / 2).copied()
}

fn ends_alike(edges: &Edges) -> Result<bool> {
    let [sources, targets] = [edges.present_sources()?, edges.present_targets()?];
    Ok(sources.map(|present| &*present.words) == targets.map(|present| &*present.words))
}

fn twins(edges: &Edges) -> Vec<[EdgeInput; 2]> {
    let [sources, targets] =
        [edges.source, edges.target].map(|end| end.map_or(&[][..], |table| &table.columns));
    let pairs = (0..sources.len()).flat_map(|source| (0..targets.len()).map(move |target| (source, target)));
    let are_same = |&(source, target): &(usize, usize)| sources[source].is_shared_with(&targets[target]);
    pairs
        .filter(are_same)
        .map(|(source, target)| [EdgeInput::Source(source), EdgeInput::Target(target)])
        .collect()
}
