//! Runs plans on a cluster, keeping the session and the workers' graph from one to the next.

mod graph;
mod graph_in_parts;
mod parts;
mod processes;
mod query;
mod recovery;
mod session;
mod source;
mod tables;

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) use self::graph_in_parts::GraphInParts;
use self::query::Query;
pub(crate) use self::recovery::CheckpointPolicy;
use self::recovery::Job;
use self::session::{Quorum, Session};
pub(crate) use self::source::TableInParts;
use super::wire::{PackedPlan, Request, Settings, TableOutput, encode, is_distributable, restore_source};
use super::{Cluster, describe};
use crate::error::Result;
use crate::exec::{self, Environment, Outcome, Recovery};
use crate::formats::BoundGraph;
use crate::monitor::Monitor;
use crate::parallel::{lock, unlocked};
use crate::plan::{Op, Plan};

pub(crate) struct Client {
    cluster: Cluster,
    settings: Settings,
    checkpoints: Option<CheckpointPolicy>,
    session: Mutex<Option<Session>>,
    /// Until then, a worker that cannot be reached may be a wrong address rather than a loss.
    has_connected: AtomicBool,
}

/// The tables of one query that the workers read and write themselves.
#[derive(Default)]
pub(crate) struct Delegated {
    pub tables: Vec<TableInParts>,
    pub outputs: Vec<TableOutput>,
}

impl Client {
    /// Connects to nothing yet. Local workers share this machine's cores, unless told otherwise.
    pub fn new(cluster: Cluster, mut settings: Settings, checkpoints: Option<CheckpointPolicy>) -> Self {
        if let (Cluster::Local { nodes, .. }, None) = (&cluster, settings.threads) {
            let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
            settings.threads = NonZeroUsize::new((cores / *nodes).max(1));
        }
        Self { cluster, settings, checkpoints, session: Mutex::default(), has_connected: false.into() }
    }

    /// Tells where each node under `roots` runs, and what is sent for it.
    pub fn placement(&self, roots: &[Plan]) -> impl Fn(&Plan) -> String + use<> {
        describe::placement(roots, self.cluster.nodes(), self.settings.specialize)
    }

    /// `declared` has the ranges of the tables' first columns.
    pub fn execute(
        &self,
        roots: &[Plan],
        mut declared: Vec<RangeInclusive<i64>>,
        (graph_in_parts, delegated): (Option<&GraphInParts>, &Delegated),
        environment: &Environment,
    ) -> Result<Outcome> {
        let nodes = Plan::post_order(roots);
        let plan = PackedPlan::of(roots, &nodes)?;
        let graph_in_parts =
            graph_in_parts.filter(|_| nodes.iter().any(|plan| matches!(plan.op, Op::Nodes | Op::Edges)));
        if roots.is_empty() {
            return Ok(Outcome::default());
        } else if !is_distributable(&nodes) {
            environment.monitor.note("a recursive rule reads files, so this program runs on the client");
            let Some(graph) = graph_in_parts else { return exec::execute(roots, environment) };
            let graph = Some(graph.held("it runs the program")?.matrix().clone());
            return exec::execute(
                roots,
                &Environment { graph, ..environment.with_tables(environment.tables.clone()) },
            );
        }
        // Narrowest first, so that a short range inside a long one is still split among all workers.
        declared.sort_by_key(|range| (range.end().abs_diff(*range.start()), *range.start()));
        declared.dedup();
        let (outcome, recovery) = self.in_session(&environment.monitor, |session, mut job| {
            job.iter_mut().try_for_each(|job| job.begin(session, &nodes))?;
            if let Some(graph) = &environment.graph {
                session.send_graph(graph, &nodes)?;
            }
            graph_in_parts.iter().try_for_each(|graph| graph.restore(session))?;
            delegated.tables.iter().try_for_each(|table| table.restore(session))?;
            session.loaded_tables.clear();
            for output in &delegated.outputs {
                session.allow(&output.parts.location)??;
            }
            let dealt = session.graph.as_ref().map(|sent| &sent.assignment);
            let ranges =
                dealt.map(|dealt| &dealt.ranges).or(session.loaded_graph.as_ref().map(|(_, ranges)| ranges));
            let query = Query { session, ranges, dealt, roots, nodes: &nodes, environment };
            (query
                .start(plan.clone(), declared.clone(), delegated.outputs.clone())
                .and_then(|replies| query.finish(replies, job)))
            .map_err(|error| restore_source(&nodes, error))
        })?;
        Ok(Outcome { recovery, ..outcome })
    }

    /// Runs `attempt`, whose outer error ends the session. With checkpoints, it runs again in a new session
    /// after each loss.
    fn in_session<T>(
        &self,
        monitor: &Monitor,
        attempt: impl Fn(&mut Session, Option<&mut Job>) -> Result<Result<T>>,
    ) -> Result<(T, Recovery)> {
        let mut kept = lock(&self.session);
        let mut run = |job: Option<&mut Job>| -> Result<Result<T>> {
            let sound = kept.take().filter(|session| session.check().is_ok());
            let mut session = sound.map_or_else(|| self.open(monitor), Ok)?;
            let outcome = attempt(&mut session, job)?;
            *kept = Some(session);
            Ok(outcome)
        };
        let Some(policy) = &self.checkpoints else { return Ok((run(None)??, Recovery::default())) };
        let mut job = Job::new(policy, monitor)?;
        let outcome = loop {
            match run(Some(&mut job)) {
                Err(error) if self.has_connected.load(Relaxed) => {
                    if let Err(error) = job.survive(error) {
                        break Err(error);
                    }
                }
                outcome => break outcome.flatten(),
            }
        };
        *kept = job.end(kept.take());
        outcome.map(|outcome| (outcome, job.stats))
    }

    fn open(&self, monitor: &Monitor) -> Result<Session> {
        let is_recovering = self.checkpoints.is_some() && self.has_connected.load(Relaxed);
        let quorum = if is_recovering { Quorum::Any } else { Quorum::All };
        let session = Session::open(&self.cluster, quorum, &self.settings, monitor)?;
        self.has_connected.store(true, Relaxed);
        Ok(session)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(session) = unlocked(&mut self.session).take().filter(|session| session.is_remote) {
            let _ = session.ask(|_| encode(&Request::Leave));
        }
    }
}
