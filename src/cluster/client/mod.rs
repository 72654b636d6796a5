//! Runs plans on a cluster, keeping the session and the workers' graph from one to the next.

mod graph;
mod processes;
mod session;
mod tables;

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use hashbrown::HashSet;

use self::graph::Dealt;
use self::session::Session;
use super::node::Fragment;
use super::owners::Owners;
use super::wire::{
    PackedPlan, PackedTable, Reply, Request, Settings, Sources, Timing, encode, is_spreadable, malformed,
    needs_client,
};
use super::{Cluster, describe};
use crate::error::{ErrorKind, Result};
use crate::exec::{self, Environment, Outcome, Relation, Stats, Traffic};
use crate::parallel::lock;
use crate::plan::{Op, Plan};

pub(crate) struct Client {
    cluster: Cluster,
    settings: Settings,
    open: Mutex<Option<Open>>,
}

struct Open {
    session: Session,
    dealt: Option<Dealt>,
}

impl Client {
    /// Connects to nothing yet. Local workers share this machine's cores, unless told otherwise.
    pub fn new(cluster: Cluster, mut settings: Settings) -> Self {
        if let (Cluster::Local { nodes, .. }, None) = (&cluster, settings.threads) {
            let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
            settings.threads = NonZeroUsize::new((cores / *nodes).max(1));
        }
        Self { cluster, settings, open: Mutex::default() }
    }

    /// Where a node of a plan runs, and what is sent for it.
    pub fn placement(&self, plan: &Plan) -> String {
        describe::placement(plan, self.cluster.nodes())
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
        } else if !is_spreadable(&nodes) {
            environment.monitor.note("a recursive rule reads files, so this program runs on the client");
            return exec::execute(roots, environment).map(Outcome::from);
        }
        let mut kept = lock(&self.open);
        let mut open = match kept.take().filter(|open| open.session.check().is_ok()) {
            Some(open) => open,
            None => Open {
                session: Session::open(&self.cluster, &self.settings, &environment.monitor)?,
                dealt: None,
            },
        };
        if let Some(graph) = &environment.graph {
            Dealt::update(&mut open.dealt, &open.session, graph, &nodes)?;
        }
        // Narrowest first, so that a short range inside a long one is still spread.
        declared.sort_by_key(|range| (range.end().abs_diff(*range.start()), *range.start()));
        declared.dedup();
        let restore = |error| Sources::of(&nodes).restore(error);
        let outcome = open.query(&plan, roots, &nodes, &declared, environment).map_err(restore)?;
        *kept = Some(open);
        outcome
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(open) =
            crate::parallel::unlocked(&mut self.open).take().filter(|open| open.session.is_remote)
        {
            let _ = open.session.ask(|_| encode(&Request::Leave));
        }
    }
}

impl Open {
    /// The outer error ends the session, and the inner one only the query.
    fn query<'a>(
        &self,
        plan: &PackedPlan,
        roots: &[Plan],
        nodes: &'a [Plan],
        declared: &[RangeInclusive<i64>],
        environment: &Environment,
    ) -> Result<Result<Outcome>> {
        let ranges = self.dealt.as_ref().map(|dealt| &dealt.ranges);
        let slice = |whole: &Relation, node| PackedTable::slice(whole, node, self.session.nodes(), ranges);
        let scanned = |plan: &'a Plan| if let Op::Scan { name, .. } = &plan.op { Some(name) } else { None };
        // The client's operators may depend on the order of rows, which only slices keep.
        let keeps_order = nodes.iter().any(|plan| needs_client(&plan.op));
        let owners = Owners { vertices: ranges, declared, nodes: self.session.nodes() };
        let read: HashSet<&Arc<str>> = nodes.iter().filter_map(scanned).collect();
        for (name, table) in environment.tables.iter().filter(|(name, _)| read.contains(name)) {
            tables::deal(&self.session, name, table, owners, keeps_order)?;
        }
        let query = encode(&Request::Query {
            plan: plan.clone(),
            parameters: environment.parameters.clone().into_iter().collect(),
            declared: declared.to_vec(),
        })?;
        let mut replies = self.session.ask(|_| Ok(query.clone()))?;
        let (mut stats, mut own_failure) = (Stats::default(), None);
        loop {
            let (mut parts, mut timings, mut traffic, mut asked) =
                (Vec::new(), Vec::new(), Traffic::default(), None);
            for reply in replies {
                match reply {
                    Reply::Evaluate { node, inputs } => {
                        asked = Some(nodes.get(node).ok_or_else(malformed)?);
                        parts.push(inputs);
                    }
                    Reply::Done { roots, operators, traffic: own } => {
                        parts.push(roots);
                        timings.extend(operators);
                        let seconds = traffic.seconds + own.seconds / self.session.nodes() as f64;
                        traffic = Traffic { bytes: traffic.bytes + own.bytes, rounds: own.rounds, seconds };
                    }
                    Reply::Failed(error) => {
                        return Ok(Err(own_failure.unwrap_or_else(|| Sources::of(nodes).restore(error))));
                    }
                    Reply::Ready | Reply::Lacks | Reply::Note(_) | Reply::Broken(_) => {
                        return Err(malformed());
                    }
                }
            }
            let wanted = asked.map_or(roots, |plan| &plan.inputs);
            let relations =
                PackedTable::join_each(parts, wanted.iter().map(|plan| &plan.schema[..]), ranges)?;
            let Some(plan) = asked else {
                for Timing { name, on_gpu, rows, seconds } in timings {
                    let backend = if on_gpu { "gpu" } else { "cpu" };
                    stats.record(name, backend, rows as usize, seconds / self.session.nodes() as f64);
                }
                return Ok(Ok(Outcome { relations, operators: stats.entries, traffic }));
            };
            let result = match Fragment::run_node(plan, relations, environment, &mut stats) {
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                result => result.map_err(|error| own_failure = Some(error)).ok(),
            };
            replies = self
                .session
                .ask(|node| encode(&result.as_ref().map(|rows| slice(rows, node)).transpose()?))?;
        }
    }
}
