//! Propagation to a fixpoint, with the state and the control of the rounds on the device.

mod buckets;
mod levels;
mod merge;
mod seeds;
mod traversal;
mod union_find;

use std::sync::Arc;

use self::seeds::DeviceSeeds;
use self::traversal::Traversal;
use self::union_find::Components;
use super::device::DeviceArray;
use super::tables::{device_column, device_presence};
use super::wgsl::{Kind, Shader, Term, Words, template};
use super::{Context, Gpu, Sweep, Work, declined};
use crate::error::Result;
use crate::kernel::propagate::{
    Buckets, Cycles, Domain, Ending, Job, Merge, Method, Progress, PropagateSteps, Propagation,
};
use crate::kernel::{Offer, Vertices};
use crate::plan::{Expr, Parent, Propagate};
use crate::storage::{Graph, Type};

/// A frontier that has not settled after this many rounds may never. The CPU can tell.
const ROUNDS_BEFORE_DOUBT: u64 = 256;

/// A job, with what every method needs of it.
struct Problem<'a> {
    context: &'a Context,
    job: Job<'a>,
    term: Term<'a>,
    /// With the edges in both directions if the job follows them so.
    graph: Graph,
    seeds: DeviceSeeds,
}

/// What a traversal leaves beside the set of vertices that it reached.
enum Findings {
    Values { values: Arc<DeviceArray>, parents: Option<Arc<DeviceArray>> },
    Words(Arc<DeviceArray>),
}

struct Rounds<'a> {
    gpu: &'a Gpu,
    problem: Problem<'a>,
    words: Words,
    traversal: Traversal,
    findings: Findings,
}

impl PropagateSteps for Gpu {
    fn start_propagation<'a>(&'a self, job: Job<'a>) -> Offer<Box<dyn Propagation + 'a>> {
        let work = match job.method {
            // It only pushes, and sends lists where the CPU sends bitmaps.
            Method::Levels { .. } if job.own.is_some() => Work::Unknown,
            method => Work::Edges(sweep(method), job.edges.graph),
        };
        self.offer(work, |context| self.start(context, job))
    }
}

impl Gpu {
    fn start<'a>(&'a self, context: &'a Context, job: Job<'a>) -> Result<Box<dyn Propagation + 'a>> {
        let (term, graph) = (Term::of(&job.edges), job.edges.graph);
        admit(job.propagate, job.method)?;
        if job.bounds.may_fail() {
            return Err(declined("the term may fail on an edge that no round tries"));
        }
        let words = words(job.propagate, job.domain, job.method)?;
        let seeds = DeviceSeeds::upload(context, job.seeds)?;
        let mut problem = Problem { context, job, term, graph: graph.clone(), seeds };
        if *job.method == Method::UnionFind && term.is_total() {
            return Ok(Box::new(Components::start(self, problem, words)?));
        }
        let searches_for_parents =
            job.propagate.parent.is_some() && !matches!(job.method, Method::Levels { .. });
        if job.own.is_some() && (job.backwards.is_some() || searches_for_parents) {
            return Err(declined("the method needs other machines' rows"));
        }
        if job.propagate.both_ways {
            problem.graph = graph.symmetrized()?;
        }
        let (traversal, findings) = match job.method {
            Method::Levels { .. } => levels::start(&problem, words, None)?,
            _ => buckets::start(&problem, words)?,
        };
        Ok(Box::new(Rounds { gpu: self, problem, words, traversal, findings }))
    }
}

pub(super) fn sweep(method: &Method) -> Sweep {
    match method {
        Method::Levels { .. } => Sweep::Levels,
        Method::UnionFind => Sweep::UnionFind,
        Method::Buckets(_) | Method::Frontier { .. } => Sweep::Relaxation,
    }
}

/// The code of a rule's method, apart from its arrays.
pub(super) fn print(propagate: &Propagate, method: &Method) -> Result<String> {
    admit(propagate, method)?;
    let domain = match propagate.term.value.as_ref().map(Expr::ty) {
        None => Domain::Reached,
        Some(ty) if ty.is_number() => Domain::Numbers(ty),
        Some(ty) => Domain::Ids(ty),
    };
    let (term, words) = (&Term::without_data(&propagate.term), words(propagate, &domain, method)?);
    let mut shader = match method {
        Method::UnionFind if term.is_total() => return Ok(template::UNION_FIND.to_owned()),
        Method::Levels { .. } => levels::print(term, words)?,
        _ => buckets::print(term, words, method)?,
    };
    shader.code(template::FRONTIER);
    Ok(shader.text().to_owned())
}

fn admit(propagate: &Propagate, method: &Method) -> Result<()> {
    if propagate.parent == Some(Parent::Least) {
        return Err(declined("shaders do not choose the least parent"));
    }
    if let Method::Frontier { synchronous: true, .. } = method {
        return Err(declined("the term is not known to be monotone"));
    }
    if let Method::Frontier { cycles: Cycles::MayRound, .. } = method {
        return Err(declined("rounding on a cycle could improve a value"));
    }
    Ok(())
}

fn words(propagate: &Propagate, domain: &Domain, method: &Method) -> Result<Words> {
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

impl Problem<'_> {
    /// Gives a traversal's shader the seeds, the outgoing edges and all that the term reads.
    fn bind(&self, shader: &mut Shader, words: Words) -> Result<()> {
        self.context.memory.device.abilities.admit(shader.text())?;
        self.seeds.bind(shader, words)?;
        self.context.bind_rows(shader, "", self.graph.outgoing.csr.get()?)?;
        self.context.bind_weights(shader, &self.graph.outgoing)?;
        self.context.bind_ends(shader, &self.term)
    }

    fn value_type(&self) -> Option<Type> {
        match self.job.domain {
            Domain::Reached => None,
            Domain::Numbers(ty) | Domain::Ids(ty) => Some(ty.clone()),
        }
    }
}

impl Rounds<'_> {
    fn run(&mut self, rounds: u64) -> Result<Progress> {
        let context = self.problem.context;
        let progress = self.gpu.or_decline(context, self.traversal.advance(context, rounds))?;
        let may_diverge = matches!(self.problem.job.method, Method::Frontier { .. });
        Ok(match progress {
            Some(Progress::OutOfRange) if !matches!(self.words, Words::LeastWhole(_)) => Progress::Declined,
            Some(Progress::Pending) if may_diverge && self.traversal.rounds >= ROUNDS_BEFORE_DOUBT => {
                Progress::Declined
            }
            progress => progress.unwrap_or(Progress::Declined),
        })
    }

    fn table(&self) -> Result<Vertices> {
        let (problem, ids) = (&self.problem, &self.problem.graph.ids);
        let (values, parents) = match &self.findings {
            Findings::Values { values, parents } => (values.clone(), parents.clone()),
            Findings::Words(words) => {
                let values = buckets::decode(problem, self.words, words)?;
                let wants_parents = problem.job.propagate.parent.is_some();
                let parents = wants_parents
                    .then(|| levels::find_parents(problem, self.words, &values, &self.gpu.monitor));
                (values, parents.transpose()?)
            }
        };
        let value = self
            .words
            .kind()
            .zip(problem.value_type())
            .map(|(kind, ty)| device_column(values, kind, ty, ids));
        let parent = parents.map(|parents| device_column(parents, Kind::Vertex, ids.ty(), ids));
        let present = device_presence(self.traversal.reached.clone());
        Ok(Vertices { ids: ids.clone(), present, columns: value.into_iter().chain(parent).collect() })
    }
}

impl Propagation for Rounds<'_> {
    fn advance(&mut self, rounds: u64, merge: Option<&dyn Merge>) -> Result<Progress> {
        let Some(merge) = merge else { return self.run(rounds) };
        for _ in 0..rounds {
            match self.merge(merge)? {
                Progress::Pending => {}
                end => return Ok(end),
            }
            // An idle round here settles nothing, as bids may yet come.
            if let stop @ (Progress::OutOfRange | Progress::Declined) = self.run(1)? {
                return Ok(stop);
            }
        }
        Ok(Progress::Pending)
    }

    fn finish(self: Box<Self>) -> Result<Ending> {
        Ok(self.gpu.or_decline(self.problem.context, self.table())?.ok_or(Progress::Declined))
    }
}
