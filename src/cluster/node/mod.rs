//! One worker's share of a query.
//!
//! The executor walks the plan, and asks the [`Node`] for each operator. That moves the inputs to
//! where the operator needs them, and runs it on the rows that end up here.
//!
//! Whether a round takes place may depend on the plan and on earlier rounds, but never on what one
//! worker alone holds. That is what keeps the workers in step.

mod checkpoints;
mod control;
mod exchange;
mod fragment;
mod join;
mod kernels;
mod operators;
mod parts;
mod reduce;
mod region;
mod relocate;
mod routing;

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

use self::checkpoints::Checkpointer;
pub(super) use self::control::Control;
pub(super) use self::fragment::Fragment;
use super::delivery::receive_table;
use super::graph_cache::GraphCache;
use super::load::Holdings;
use super::local_graph::LocalGraph;
use super::net::{Mesh, is_agreed};
use super::partitioning::Partitionings;
use super::ranges::Ranges;
use super::shard::Shard;
use super::wire::{
    Checkpointing, PackedPlan, PartsRequest, Reply, Request, Settings, TableOutput, UnpackedPlan, decode,
    malformed,
};
use crate::attempt::{Attempt, decline, settle};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{self, Destination, Environment, Partition, Record, Relation};
use crate::formats::Allowed;
use crate::kernel::Kernels;
use crate::limits::Limits;
use crate::monitor::Monitor;
use crate::optimize::Site;
use crate::plan::Plan;

/// Runs a session on the threads, and with the kernels, that its settings ask for.
pub(crate) type Host = fn(&Settings, &Monitor, Session) -> Result<()>;
type Session<'a> = Box<dyn FnOnce(Option<Kernels>) -> Result<()> + Send + 'a>;
type Tables = std::collections::HashMap<Arc<str>, Relation>;

struct Node<'a> {
    mesh: &'a Mesh,
    control: &'a Control,
    allowed: &'a Allowed,
    graph: Option<&'a LocalGraph>,
    declared: Vec<RangeInclusive<i64>>,
    /// For the work on this worker's rows.
    local: &'a Environment,
    /// For the rows that are held between pieces of that work.
    limits: Limits,
    /// The number by which the client knows each node that it runs.
    on_client: HashMap<Plan, usize>,
    partitionings: Partitionings,
    /// The rounds so far, when a loop last tested its condition.
    rounds_at_last_pass: Cell<u64>,
    /// Loop-invariant inputs, which are exchanged only once.
    invariants: RefCell<HashMap<Plan, Rc<Partition>>>,
    /// The matrices that the graph's rows give as they lie, and those for which rows were moved.
    held: RefCell<HashMap<Plan, Shard>>,
    built: RefCell<HashMap<Plan, kernels::Built>>,
    copies: region::Copies,
    /// Of the local work of the running operator.
    records: RefCell<Vec<Record>>,
}

/// Answers a client until it leaves or a link fails.
pub(super) fn serve(
    mesh: &Mesh,
    control: &Control,
    cache: &GraphCache,
    mut allowed: Allowed,
    kernels: Option<Kernels>,
    memory: Option<u64>,
) -> Result<Infallible> {
    let (mut graph, mut tables) = (None::<LocalGraph>, Tables::new());
    let mut checkpointing = None;
    let receive = &|| control.receive();
    let name = |error: Error| match error.kind() {
        ErrorKind::Memory | ErrorKind::Device if !is_agreed(&error) => error.in_context(&mesh.name),
        _ => error,
    };
    control.send(&Reply::Ready)?;
    loop {
        let request = decode(&control.receive()?)?;
        let reply = match request {
            Request::Connect => return Err(malformed()),
            Request::Allow(location) => match allowed.request(&location) {
                Ok(()) => Reply::Ready,
                Err(error) => Reply::Failed(error.in_context(&mesh.name)),
            },
            Request::Graph(digest) => {
                drop(graph.take());
                graph = cache.find(digest);
                if graph.is_none() {
                    control.send(&Reply::Missing)?;
                    graph = Some(LocalGraph::receive(digest, mesh.index, mesh.nodes, receive).map_err(name)?);
                }
                Reply::Ready
            }
            Request::Weights(digest) => {
                let graph = graph.as_mut().ok_or_else(malformed)?;
                graph.weighted.take_if(|(held, _)| digest.is_none() || *held != digest);
                if graph.weighted.is_none() {
                    control.send(&Reply::Missing)?;
                    graph.receive_weights(digest, receive).map_err(name)?;
                }
                Reply::Ready
            }
            Request::Table { name: table, schema, pieces } => {
                tables.insert(table, receive_table(&schema, pieces, receive).map_err(name)?);
                continue;
            }
            Request::Checkpoint(settings) => {
                checkpointing = Some(settings);
                continue;
            }
            Request::Discard(folder) => {
                let removed = allowed.folder(&folder.path(), &control.monitor).and_then(|it| it.remove_all());
                removed.map_or_else(Reply::Failed, |()| Reply::Ready)
            }
            Request::Parts(request) => {
                if matches!(request, PartsRequest::Load(_, None)) {
                    graph = cache.find(None);
                }
                let holdings = Holdings { graph: &mut graph, tables: &mut tables };
                let local =
                    Environment { monitor: control.monitor.clone(), memory, ..Environment::default() };
                concluded(
                    mesh,
                    parts::answer(mesh, request, holdings, &allowed, local).map(Reply::Parts).map_err(name),
                )?
            }
            Request::Leave => {
                graph
                    .take()
                    .into_iter()
                    .filter(|graph| graph.digest.is_some())
                    .for_each(|graph| cache.keep(graph));
                Reply::Ready
            }
            Request::Query { plan, parameters, declared, outputs } => {
                let (parameters, monitor) = (parameters.into_iter().collect(), control.monitor.clone());
                let local = Environment {
                    parameters,
                    kernels: kernels.clone(),
                    monitor,
                    memory,
                    ..Environment::default()
                };
                let (invariants, held, built, records) = Default::default();
                let node = Node {
                    mesh,
                    control,
                    allowed: &allowed,
                    graph: graph.as_ref(),
                    declared,
                    local: &local,
                    limits: local.limits(),
                    on_client: HashMap::new(),
                    partitionings: Partitionings::default(),
                    rounds_at_last_pass: Cell::default(),
                    invariants,
                    held,
                    built,
                    copies: Default::default(),
                    records,
                };
                let outcome = node.query(plan, std::mem::take(&mut tables), checkpointing.take(), &outputs);
                concluded(mesh, outcome.map_err(name))?
            }
        };
        control.send(&reply)?;
    }
}

/// The reply to a request that the workers have answered together. The error ends the session.
fn concluded(mesh: &Mesh, outcome: Result<Reply>) -> Result<Reply> {
    match mesh.conclude(outcome) {
        Err(error) if is_agreed(&error) => Ok(Reply::Failed(error)),
        outcome => outcome,
    }
}

impl Node<'_> {
    fn query(
        mut self,
        plan: PackedPlan,
        tables: Tables,
        checkpointing: Option<Checkpointing>,
        outputs: &[TableOutput],
    ) -> Result<Reply> {
        self.mesh.take_traffic();
        let UnpackedPlan { nodes, roots, on_client } = plan.unpack()?;
        self.partitionings = Partitionings::new(&nodes, |plan| on_client.contains_key(plan));
        self.on_client = on_client;
        let environment = self.local.with_tables(tables);
        let is_distributed = |plan: &Plan| self.distributes(plan);
        let checkpointer = checkpointing.map(|it| Checkpointer::new(&self, &nodes, it)).transpose()?;
        let (site, checkpoints) = (Site::Cluster(&is_distributed), checkpointer.as_ref().map(|it| it as _));
        let mut outcome = exec::resume_at(site, &roots, &environment, Some(&self), checkpoints)?;
        self.write_outputs(outputs, &mut outcome.relations)?;
        let roots = self.pack(&outcome.relations)?;
        let records = |(place, node)| {
            let is_copy =
                self.mesh.index > 0 && self.partitionings.place_of(node, 0) == Destination::Everywhere;
            let counted =
                move |own: &Record| Record { rows: if is_copy { 0 } else { own.rows }, ..own.clone() };
            outcome.profile.of(node).map(move |record| (place, counted(record)))
        };
        let records = nodes.iter().enumerate().flat_map(records).collect();
        Ok(Reply::Done { roots, records, traffic: self.mesh.take_traffic() })
    }

    fn ranges(&self) -> Option<&Ranges> {
        self.graph.map(|graph| &*graph.ranges)
    }

    /// A table of no more rows is small: any worker may hold all of it.
    fn small_rows(&self) -> usize {
        const MOST: u64 = 1 << 18;
        const MEMORY_PER_ROW: u64 = 1 << 10;
        let rows = |bytes: u64| (bytes / MEMORY_PER_ROW).clamp(self.mesh.nodes as u64, MOST);
        self.local.memory.map_or(MOST, rows) as usize
    }

    fn run(&self, fragment: Fragment) -> Result<Relation> {
        fragment.run(self.local, &mut self.records.borrow_mut())
    }

    fn run_node(&self, plan: &Plan, inputs: Vec<Relation>) -> Result<Relation> {
        self.run(Fragment::new(plan.op.clone(), plan, inputs))
    }

    /// Declines or fails on every worker, if it has on one.
    fn agree_on<T>(&self, attempt: Attempt<T>) -> Attempt<T> {
        let (own, has_finished) = match settle(attempt) {
            Ok(Ok(value)) => (Ok(value), Ok(true)),
            Ok(Err(reason)) => (Err(reason.into()), Ok(false)),
            Err(error) => (decline(ELSEWHERE), Err(error)),
        };
        if self.mesh.all_finish(has_finished)? { own } else { own.and(decline(ELSEWHERE)) }
    }
}

const ELSEWHERE: &str = "it declined on another worker";
