//! Runs plans on a cluster, keeping the session and the workers' graph from one to the next.

mod graph;
mod processes;
mod query;
mod session;
mod tables;

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use self::query::Query;
use self::session::Session;
use super::wire::{PackedPlan, Request, Settings, encode, is_distributable, restore_source};
use super::{Cluster, describe};
use crate::error::Result;
use crate::exec::{self, Environment, Outcome};
use crate::parallel::{lock, unlocked};
use crate::plan::Plan;

pub(crate) struct Client {
    cluster: Cluster,
    settings: Settings,
    session: Mutex<Option<Session>>,
}

impl Client {
    /// Connects to nothing yet. Local workers share this machine's cores, unless told otherwise.
    pub fn new(cluster: Cluster, mut settings: Settings) -> Self {
        if let (Cluster::Local { nodes, .. }, None) = (&cluster, settings.threads) {
            let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
            settings.threads = NonZeroUsize::new((cores / *nodes).max(1));
        }
        Self { cluster, settings, session: Mutex::default() }
    }

    /// Tells where each node under `roots` runs, and what is sent for it.
    pub fn placement(&self, roots: &[Plan]) -> impl Fn(&Plan) -> String + use<> {
        describe::placement(roots, self.cluster.nodes())
    }

    /// `declared` has the ranges of the tables' first columns.
    pub fn execute(
        &self,
        roots: &[Plan],
        mut declared: Vec<RangeInclusive<i64>>,
        environment: &Environment,
    ) -> Result<Outcome> {
        let nodes = Plan::post_order(roots);
        let plan = PackedPlan::of(roots, &nodes)?;
        if roots.is_empty() {
            return Ok(Outcome::default());
        } else if !is_distributable(&nodes) {
            environment.monitor.note("a recursive rule reads files, so this program runs on the client");
            return exec::execute(roots, environment);
        }
        let mut kept = lock(&self.session);
        let mut session = match kept.take().filter(|session| session.check().is_ok()) {
            Some(session) => session,
            None => Session::open(&self.cluster, &self.settings, &environment.monitor)?,
        };
        if let Some(graph) = &environment.graph {
            session.send_graph(graph, &nodes)?;
        }
        // Narrowest first, so that a short range inside a long one is still split among all workers.
        declared.sort_by_key(|range| (range.end().abs_diff(*range.start()), *range.start()));
        declared.dedup();
        let restore = |error| restore_source(&nodes, error);
        let ranges = session.graph.as_ref().map(|sent| &sent.ranges);
        let query = Query { session: &session, ranges, roots, nodes: &nodes, environment };
        let outcome =
            query.start(plan, declared).and_then(|replies| query.finish(replies)).map_err(restore)?;
        *kept = Some(session);
        outcome
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(session) = unlocked(&mut self.session).take().filter(|session| session.is_remote) {
            let _ = session.ask(|_| encode(&Request::Leave));
        }
    }
}
