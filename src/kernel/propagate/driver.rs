//! Gathers the evidence for a method, and runs its rounds on a back end.

use super::choose::{Evidence, SeedValues};
use super::{Bounds, Buckets, Domain, Interval, Job, Method, Progress, Seeds};
use crate::error::{Error, Result};
use crate::kernel::{Backend, Done, Edges, Kernels, Offer, Ran, Vertices};
use crate::plan::{EdgeInput, Propagate};
use crate::storage::{Coded, Codes, Column, Facts, Graph, Type, Value, Weights};

const FIRST_BATCH: u64 = 16;
/// Bounds the time between looks at the cancellation flag.
const LONGEST_BATCH: u64 = 1 << 12;
/// A term of unknown algebra may go round a cycle many times and still settle.
const EXTRA_ROUNDS: u64 = 1 << 12;
/// The failure after those rounds. The vector operators can prove more, and otherwise run on.
pub(crate) const UNDECIDED: &str = "the kernel cannot tell whether this recursion ends";
const WEIGHT_SAMPLES: u64 = 63;

/// The method that a propagation from one seed would take.
pub(crate) fn method(propagate: &Propagate, facts: &Facts) -> Method {
    method_on(propagate, facts, 1, 1.0)
}

/// The same, with buckets that suit a graph of this size and these weights.
pub(crate) fn method_on(propagate: &Propagate, facts: &Facts, vertices: usize, median_weight: f64) -> Method {
    let bounds = &Bounds::from_facts(&propagate.term, facts);
    let evidence = Evidence { propagate, bounds, facts, vertices, median_weight, ends_alike: true };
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
    pub fn propagate(&self, edges: &Edges, propagate: &Propagate, seeds: Seeds) -> Result<Ran<Vertices>> {
        let (graph, bounds) = (edges.graph, &Bounds::measured(edges)?);
        let evidence = Evidence {
            propagate,
            bounds,
            facts: &graph.facts,
            vertices: graph.vertices(),
            median_weight: if bounds.reads(EdgeInput::Weight) { median_weight(graph)? } else { 1.0 },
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
        let job = Job { edges: *edges, backwards, propagate, seeds, domain, method, bounds };
        let is_empty = seeds.is_empty()?;
        self.dispatch(|backend| {
            let vertices = if is_empty { no_rows(job) } else { self.run_rounds(backend, job)? };
            Ok(vertices.map(|value| Done { value, method: method.name() }))
        })
    }

    fn run_rounds(&self, backend: &dyn Backend, job: Job) -> Offer<Vertices> {
        let Some(mut propagation) = backend.start_propagation(job)? else { return Ok(None) };
        let vertices = job.edges.graph.vertices() as u64;
        let (mut rounds, mut next_check) = (0, FIRST_BATCH);
        loop {
            self.monitor().check()?;
            let batch = (next_check - rounds).min(LONGEST_BATCH);
            match (propagation.advance(batch)?, job.method) {
                (Progress::Pending, _) => rounds += batch,
                (Progress::Settled, _) => return propagation.finish(),
                (Progress::OutOfRange, Method::Buckets(narrow @ Buckets { whole_sums: Some(_), .. })) => {
                    drop(propagation);
                    let wide = Method::Buckets(Buckets { whole_sums: None, ..narrow.clone() });
                    return self.run_rounds(backend, Job { method: &wide, ..job });
                }
                (Progress::OutOfRange | Progress::Declined, _) => return Ok(None),
            }
            // A search for a cycle reads every vertex, so the searches get ever rarer.
            let is_due = rounds == next_check;
            next_check <<= u32::from(is_due);
            if let Method::Frontier { cycles_diverge, .. } = *job.method {
                if rounds > vertices + EXTRA_ROUNDS {
                    return Err(Error::evaluation(UNDECIDED));
                }
                if cycles_diverge && is_due && propagation.improves_in_a_cycle()? {
                    return Err(Error::evaluation(
                        "the recursion never settles: a cycle keeps improving its values",
                    )
                    .with_help("look for a negative cycle, or bound the value with a condition"));
                }
            }
        }
    }
}

fn no_rows(job: Job) -> Option<Vertices> {
    let ids = &job.edges.graph.ids;
    let coded = |ty| Column::Coded(Coded { codes: Codes::Run(0..0), dictionary: ids.clone(), ty });
    let value = match job.domain {
        Domain::Reached => None,
        Domain::Numbers(ty) => Some(Column::empty(ty)),
        Domain::Ids(ty) => Some(coded(ty.clone())),
    };
    let parent = job.propagate.parent.map(|_| coded(ids.ids().ty()));
    Vertices::scatter(ids.clone(), &[], &value.into_iter().chain(parent).collect::<Vec<_>>())
}

/// From a sample. The range alone would let one outlier set the bucket width.
pub(crate) fn median_weight(graph: &Graph) -> Result<f64> {
    let (weights, entries) = (graph.outgoing.weights.get()?, graph.facts.entries);
    let samples = WEIGHT_SAMPLES.min(entries);
    let weight = |sample: u64| {
        let entry = (entries * (2 * sample + 1) / (2 * samples)) as usize;
        match weights {
            Weights::Unit => 1.0,
            Weights::U8(weights) => weights[entry].into(),
            Weights::U16(weights) => weights[entry].into(),
            Weights::I32(weights) => weights[entry].into(),
            Weights::I64(weights) => weights[entry] as f64,
            Weights::F32(weights) => weights[entry].into(),
            Weights::F64(weights) => weights[entry],
        }
    };
    let mut sample: Vec<f64> = (0..samples).map(weight).collect();
    sample.sort_unstable_by(f64::total_cmp);
    Ok(sample.get(sample.len() / 2).copied().unwrap_or(1.0))
}

fn ends_alike(edges: &Edges) -> Result<bool> {
    let [source, target] = [edges.source, edges.target].map(|table| {
        let bitmap = table.map_or(Ok(None), |table| table.present.bitmap());
        bitmap.map(|bitmap| bitmap.map(|bitmap| &*bitmap.words))
    });
    Ok(source? == target?)
}
