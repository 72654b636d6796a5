//! Gathers the evidence for a method, and runs its rounds on a back end.

use super::choose::{Evidence, SeedValues};
use super::{
    Among, Bounds, Buckets, Cycles, Domain, Ending, Gain, Interval, Job, Merge, Method, Progress, Seeds,
};
use crate::error::{Error, Result};
use crate::kernel::{Backend, Done, Edges, Kernels, Ran, Vertices};
use crate::plan::{EdgeInput, Propagate};
use crate::storage::{Coded, Codes, Column, Facts, Graph, Type, Value};

const FIRST_BATCH: u64 = 16;
/// Bounds the time between looks at the cancellation flag.
const LONGEST_BATCH: u64 = 1 << 12;
/// A term of unknown algebra may go round a cycle many times and still settle.
const EXTRA_ROUNDS: u64 = 1 << 12;
const WEIGHT_SAMPLES: usize = 63;

/// The method that a propagation from one seed would take.
pub(crate) fn method(propagate: &Propagate, facts: &Facts) -> Method {
    let bounds = &Bounds::from_facts(&propagate.term, facts);
    let evidence = Evidence { propagate, bounds, facts, vertices: 1, median_weight: 1.0, ends_alike: true };
    let one = propagate.term.value.as_ref().and_then(|value| match value.ty() {
        Type::Int => Some(Value::Int(1)),
        Type::Long => Some(Value::Long(1)),
        Type::Float => Some(Value::Float(1.0)),
        Type::Double => Some(Value::Double(1.0)),
        _ => None,
    });
    let seed = SeedValues { range: Interval::point(1.0), whole: true, shared: one };
    evidence.method_for_any_seeds().unwrap_or_else(|| evidence.method(&seed))
}

impl Kernels {
    /// The vertices that the seeds reach, with their value if any, and then their parent if any.
    /// A parent is coded, and a seed that nothing improves is its own.
    /// `None` if that is [undecided](Progress::Undecided).
    ///
    /// With `merge`, the result is right only for this machine's own vertices.
    pub fn propagate(
        &self,
        edges: &Edges,
        propagate: &Propagate,
        seeds: Seeds,
        merge: Option<&dyn Merge>,
    ) -> Result<Ran<Option<Vertices>>> {
        let (graph, bounds) = (edges.graph, &Bounds::measured(edges)?);
        let evidence = Evidence {
            propagate,
            bounds,
            facts: &graph.facts,
            vertices: graph.vertices(),
            median_weight: if bounds.reads(EdgeInput::Weight) { median_weight(graph, merge)? } else { 1.0 },
            ends_alike: ends_alike(edges)?,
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
            None => evidence.method(&seeds.describe(graph.vertices())?),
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
            own: merge.map(Merge::own),
        };
        let is_empty = seeds.is_empty()?;
        // A bid means something only to a back end of the same kind.
        let lacks_accelerator =
            |merge: &dyn Merge| Ok::<_, Error>(merge.poll(self.has_accelerator().into())?.contains(&0));
        let is_for_host = is_empty || merge.map_or(Ok(false), lacks_accelerator)?;
        let kernels = if is_for_host { &self.without_accelerator() } else { self };
        kernels.dispatch(|backend| {
            let ending = if is_empty { no_rows(job) } else { self.run_on(backend, job, merge)? };
            let is_final = matches!(ending, Ok(_) | Err(Progress::Undecided));
            Ok(is_final.then(|| Done { value: ending.ok(), method: method.name() }))
        })
    }

    fn run_on(&self, backend: &dyn Backend, job: Job, merge: Option<&dyn Merge>) -> Result<Ending> {
        let ending = self.run_rounds(backend, job, merge);
        let ending = if let Some(merge) = merge { agreed(ending, merge) } else { ending };
        match (ending?, job.method) {
            (Err(Progress::OutOfRange), Method::Buckets(narrow @ Buckets { whole_sums: Some(_), .. })) => {
                let wide = Method::Buckets(Buckets { whole_sums: None, ..narrow.clone() });
                self.run_on(backend, Job { method: &wide, ..job }, merge)
            }
            (ending, _) => Ok(ending),
        }
    }

    fn run_rounds(&self, backend: &dyn Backend, job: Job, merge: Option<&dyn Merge>) -> Result<Ending> {
        let Some(mut propagation) = backend.start_propagation(job)? else {
            return Ok(Err(Progress::Declined));
        };
        let vertices = job.edges.graph.vertices() as u64;
        let cycles = if let Method::Frontier { cycles, .. } = *job.method { Some(cycles) } else { None };
        let (mut rounds, mut next_check) = (0, FIRST_BATCH);
        loop {
            self.monitor().check()?;
            let batch = (next_check - rounds).min(LONGEST_BATCH);
            match propagation.advance(batch, merge)? {
                Progress::Pending => rounds += batch,
                // A cycle whose gain is lost to rounding has still tied its parents in a loop.
                Progress::Settled if cycles == Some(Cycles::MayRound) => {
                    return propagation
                        .find_cycle(Among::All, merge)?
                        .map_or_else(|| propagation.finish(), ended_by);
                }
                Progress::Settled => return propagation.finish(),
                stop => return Ok(Err(stop)),
            }
            // A search for a cycle reads every vertex, so the searches get ever rarer.
            let is_due = rounds == next_check;
            next_check <<= u32::from(is_due);
            if cycles.is_some() && rounds > 2 * vertices + EXTRA_ROUNDS {
                return Ok(Err(Progress::Undecided));
            }
            if is_due
                && matches!(cycles, Some(Cycles::Diverge | Cycles::MayRound))
                && let Some(gain) = propagation.find_cycle(Among::Pending, merge)?
            {
                return ended_by(gain);
            }
        }
    }
}

fn ended_by(gain: Gain) -> Result<Ending> {
    match gain {
        Gain::Exact => {
            Err(Error::evaluation("the recursion never settles: a cycle keeps improving its values")
                .with_help("look for a negative cycle, or bound the value with a condition"))
        }
        Gain::Unproven => Ok(Err(Progress::Undecided)),
    }
}

/// If any machine has stopped short, all do so for the same reason.
fn agreed(ending: Result<Ending>, merge: &dyn Merge) -> Result<Ending> {
    if merge.all_finish(ending.as_ref().map(Result::is_ok).map_err(Error::clone))? {
        return ending;
    }
    let reasons = merge.poll(ending.ok().and_then(Result::err).unwrap_or(Progress::Declined) as u64)?;
    let is_given = |reason: &Progress| reasons.contains(&(*reason as u64));
    Ok(Err([Progress::Undecided, Progress::OutOfRange]
        .into_iter()
        .find(is_given)
        .unwrap_or(Progress::Declined)))
}

fn no_rows(job: Job) -> Ending {
    let ids = &job.edges.graph.ids;
    let coded = |ty| Column::Coded(Coded { codes: Codes::Run(0..0), dictionary: ids.clone(), ty });
    let value = match job.domain {
        Domain::Reached => None,
        Domain::Numbers(ty) => Some(Column::empty(ty)),
        Domain::Ids(ty) => Some(coded(ty.clone())),
    };
    let parent = job.propagate.parent.map(|_| coded(ids.ty()));
    Vertices::scatter(ids.clone(), &[], &value.into_iter().chain(parent).collect::<Vec<_>>())
        .ok_or(Progress::Declined)
}

/// From a sample. The range alone would let one outlier set the bucket width.
fn median_weight(graph: &Graph, merge: Option<&dyn Merge>) -> Result<f64> {
    let median = |mut sample: Vec<f64>| {
        sample.sort_unstable_by(f64::total_cmp);
        sample.get(sample.len() / 2).copied()
    };
    let (weights, entries) = (graph.outgoing.weights.get()?, graph.outgoing.csr.get()?.neighbors.len());
    let samples = WEIGHT_SAMPLES.min(entries);
    let own = median(
        (0..samples).map(|sample| weights.get_f64(entries * (2 * sample + 1) / (2 * samples))).collect(),
    );
    let Some(merge) = merge else { return Ok(own.unwrap_or(1.0)) };
    // A machine with no edges has no say.
    let all = merge.poll(own.unwrap_or(f64::NAN).to_bits())?.into_iter().map(f64::from_bits);
    Ok(median(all.filter(|weight| !weight.is_nan()).collect()).unwrap_or(1.0))
}

fn ends_alike(edges: &Edges) -> Result<bool> {
    let [source, target] = [edges.source, edges.target].map(|table| {
        let bitmap = table.map_or(Ok(None), |table| table.present.bitmap());
        bitmap.map(|bitmap| bitmap.map(|bitmap| &*bitmap.words))
    });
    Ok(source? == target?)
}
