//! Propagation to a fixpoint, with the state and the control of the rounds on the device.

mod buckets;
mod exchange;
mod levels;
mod union_find;

use std::sync::Arc;

use self::union_find::Components;
use super::device::DeviceArray;
use super::seeds::DeviceSeeds;
use super::tables::{device_column, device_presence, table_of};
use super::traversal::{Schedule, Start, Traversal};
use super::wgsl::{Kind, Shader, Term, Words, template};
use super::{Context, Gpu, Work, Workload};
use crate::attempt::{Attempt, require};
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{
    Buckets, Cycles, Domain, Exchange, Job, Method, Progress, PropagateSteps, Propagation, Stop,
};
use crate::plan::{Expr, Parent, Propagate};
use crate::storage::Graph;

/// Bellman-Ford that has not settled after this many rounds may diverge. Only the CPU can detect that.
const MOST_FRONTIER_ROUNDS: u64 = 256;

/// A job, with the device's copies of what every method needs.
struct DeviceJob<'a> {
    gpu: &'a Gpu,
    context: &'a Context,
    job: Job<'a>,
    term: Term<'a>,
    words: Words,
    /// Symmetrized if the job follows edges both ways.
    graph: Graph,
    seeds: DeviceSeeds,
}

/// What a traversal produces besides the set of vertices that it reached.
enum Output {
    Values { values: Arc<DeviceArray>, parents: Option<Arc<DeviceArray>> },
    Words(Arc<DeviceArray>),
}

struct Rounds<'a> {
    problem: DeviceJob<'a>,
    traversal: Traversal,
    output: Output,
}

impl PropagateSteps for Gpu {
    fn start_propagation<'a>(&'a self, job: Job<'a>) -> Attempt<Box<dyn Propagation + 'a>> {
        let work = match job.method {
            // On a cluster the GPU only pushes, and sends lists where the CPU sends bitmaps.
            Method::Levels(_) if job.own.is_some() => Work::Unknown,
            method => Work::Edges(workload(method), job.edges.graph),
        };
        self.attempt(work, |context| self.start(context, job))
    }
}

impl Gpu {
    fn start<'a>(&'a self, context: &'a Context, job: Job<'a>) -> Attempt<Box<dyn Propagation + 'a>> {
        let (term, graph) = (Term::of(&job.edges), job.edges.graph);
        admit(job.propagate, job.method)?;
        require(!job.bounds.may_fail(), "the term may fail on an edge that no round tries")?;
        let words = words(job.propagate, job.domain, job.method)?;
        let seeds = DeviceSeeds::upload(context, job.seeds)?;
        let mut problem = DeviceJob { gpu: self, context, job, term, words, graph: graph.clone(), seeds };
        if *job.method == Method::UnionFind && term.is_total() {
            return Ok(Box::new(Components::start(problem)?));
        }
        let searches_for_parents = job.propagate.parent.is_some() && !matches!(job.method, Method::Levels(_));
        require(
            job.own.is_none() || job.backwards.is_none() && !searches_for_parents,
            "the method needs other machines' rows",
        )?;
        if job.propagate.both_ways {
            problem.graph = graph.symmetrized()?;
        }
        let (traversal, output) = match job.method {
            Method::Levels(_) => levels::start(&problem, None)?,
            _ => buckets::start(&problem)?,
        };
        Ok(Box::new(Rounds { problem, traversal, output }))
    }
}

pub(super) fn workload(method: &Method) -> Workload {
    match method {
        Method::Levels(_) => Workload::Levels,
        Method::UnionFind => Workload::UnionFind,
        Method::Buckets(_) | Method::Frontier { .. } => Workload::Relaxation,
    }
}

/// The code of a rule's method, apart from its arrays.
pub(super) fn print(propagate: &Propagate, method: &Method) -> Attempt<String> {
    admit(propagate, method)?;
    let domain = match propagate.term.value.as_ref().map(Expr::ty) {
        None => Domain::Reached,
        Some(ty) if ty.is_number() => Domain::Numbers(ty),
        Some(ty) => Domain::Ids(ty),
    };
    let (term, words) = (&Term::without_data(&propagate.term), words(propagate, &domain, method)?);
    let mut shader = match method {
        Method::UnionFind if term.is_total() => return Ok(template!("union_find").to_owned()),
        Method::Levels(_) => levels::print(term, words)?,
        _ => buckets::print(term, words, method)?,
    };
    shader.code(template!("frontier"));
    shader.code(template!("expand"));
    Ok(shader.text)
}

fn admit(propagate: &Propagate, method: &Method) -> Attempt<()> {
    require(propagate.parent != Some(Parent::Least), "shaders do not choose the least parent")?;
    require(!method.is_synchronous(), "the term is not known to be monotone")?;
    let may_round = matches!(method, Method::Frontier { cycles: Cycles::MayRound, .. });
    require(!may_round, "rounding on a cycle could improve a value")
}

fn words(propagate: &Propagate, domain: &Domain, method: &Method) -> Attempt<Words> {
    Ok(match (domain, method) {
        (Domain::Reached, _) => Words::Presence,
        (Domain::Ids(_), _) => Words::Best(Kind::Vertex, propagate.extreme),
        (Domain::Numbers(ty), Method::Buckets(Buckets { whole_sums: Some(_), .. }))
            if propagate.term.filter.is_none() =>
        {
            Words::LeastWhole(Kind::of(ty)?)
        }
        (Domain::Numbers(ty), _) => Words::Best(Kind::of(ty)?, propagate.extreme),
    })
}

impl DeviceJob<'_> {
    /// Gives a traversal's shader the seeds, the outgoing edges and all that the term reads.
    fn bind(&self, shader: &mut Shader) -> Attempt<()> {
        self.seeds.bind(shader, self.words)?;
        self.context.bind_rows(shader, "", self.graph.outgoing.csr.get()?)?;
        self.context.bind_weights(shader, &self.graph.outgoing)?;
        self.context.bind_ends(shader, &self.term)
    }

    fn start(&self, schedule: Schedule) -> Start<'_> {
        Start {
            seeds: self.seeds.len,
            ..Start::new(&self.graph.ids, self.graph.facts.entries as usize, schedule)
        }
    }
}

impl Rounds<'_> {
    fn run(&mut self, rounds: u64) -> Result<Progress, Stop> {
        let DeviceJob { gpu, context, words, job, .. } = self.problem;
        let Some(progress) = gpu.recover(self.traversal.advance(context, rounds))? else {
            require(matches!(words, Words::LeastWhole(_)), "a value is out of range")?;
            return Err(Stop::OutOfRange);
        };
        let may_diverge = progress == Progress::Pending && matches!(job.method, Method::Frontier { .. });
        require(!may_diverge || self.traversal.rounds < MOST_FRONTIER_ROUNDS, "the values may never settle")?;
        Ok(progress)
    }

    fn table(&self) -> Attempt<Vertices> {
        let (problem, ids) = (&self.problem, &self.problem.graph.ids);
        let (values, parents) = match &self.output {
            Output::Values { values, parents } => (values.clone(), parents.clone()),
            Output::Words(state) => {
                let (_, values) = problem.context.store_checked(state, problem.words, ids, true)?;
                let parents = problem.job.propagate.parent.map(|_| levels::find_parents(problem, &values));
                (values, parents.transpose()?)
            }
        };
        let present = device_presence(self.traversal.reached.clone());
        let mut table = table_of(ids, (present, values), problem.words, problem.job.domain.ty().cloned());
        table.columns.extend(parents.map(|parents| device_column(parents, Kind::Vertex, ids.ty(), ids)));
        Ok(table)
    }
}

impl Propagation for Rounds<'_> {
    fn advance(&mut self, rounds: u64, peers: Option<&dyn Exchange>) -> Result<Progress, Stop> {
        let Some(peers) = peers else { return self.run(rounds) };
        for _ in 0..rounds {
            if self.exchange(peers)? == Progress::Settled {
                return Ok(Progress::Settled);
            }
            // An idle round here settles nothing, as messages may yet come.
            self.run(1)?;
        }
        Ok(Progress::Pending)
    }

    fn finish(self: Box<Self>) -> Result<Vertices, Stop> {
        Ok(self.problem.gpu.recover(self.table())?)
    }
}
