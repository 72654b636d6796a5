//! The vertices that lie on a cycle, by strong component.

use super::{Environment, Relation, Shape};
use crate::attempt::{Attempt, OrDecline, require, settle};
use crate::cpu::StrongComponents;
use crate::error::Result;
use crate::kernel::propagate::{Seeds, with_job};
use crate::kernel::{Edges, Ran, coded};
use crate::limits::Limits;
use crate::plan::{Carried, EdgeTerm, Extreme, Propagate};
use crate::storage::{Batch, Bitmap, Dictionary, Graph};

/// The work of an [`Op::Cycles`](crate::plan::Op::Cycles), and its method if it searched around a hub.
pub(super) fn run(edges: &Relation, environment: &Environment, limits: &Limits) -> Result<Ran<Relation>> {
    let graph = match edges.shape() {
        Shape::Graph(graph) => graph.clone(),
        _ => {
            let (ids, codes) = Dictionary::encode(&edges.batch()?.columns)?;
            Graph::from_codes(ids, &codes[0], &codes[1], None)?
        }
    };
    let (rows, ranks) = (graph.outgoing.csr.get()?, graph.ids.ranks());
    let _lease = limits.lease(graph.vertices() * StrongComponents::BYTES_PER_VERTEX)?;
    let giant = settle(around_a_hub(&graph, environment))?.unwrap_or_default();
    let components = StrongComponents::beside(&giant, graph.vertices(), &[rows], limits)?;
    let has_loop = |vertex: u32| graph.facts.self_loops && rows.row(vertex as usize).contains(&vertex);
    let (mut vertices, mut names) = (Vec::new(), Vec::new());
    for members in (0..components.heights.len() as u32).map(|component| components.members(component)) {
        if let Some(&least) = members.iter().min_by_key(|&&member| ranks[member as usize])
            && (members.len() > 1 || has_loop(least))
        {
            vertices.extend(members);
            names.resize(vertices.len(), least);
        }
    }
    let rows =
        Batch::new([vertices, names].map(|codes| coded(codes, &graph.ids, edges.schema()[0].clone())).into());
    Ok(Ran { method: if giant.is_empty() { "" } else { "around a hub" }, ..Ran::on_cpu(rows.into()) })
}

/// The component of the vertex with most edges, which usually has most of them all. It is what a search forwards
/// and one backwards both reach, and those run on all threads.
fn around_a_hub(graph: &Graph, environment: &Environment) -> Attempt<Vec<u32>> {
    let kernels = environment.kernels.as_ref().or_decline("kernels are off")?;
    require(graph.incoming.is_at_hand(), "the transpose would have to be built")?;
    let (out, into) = (&graph.outgoing.csr.get()?.rows, &graph.incoming.csr.get()?.rows);
    let hub =
        (0..graph.vertices()).max_by_key(|&vertex| out.range(vertex).len().min(into.range(vertex).len()));
    let hub = hub.or_decline("there are no vertices")? as u32;
    let term = EdgeTerm { inputs: Vec::new(), filter: None, value: None };
    let search = Propagate {
        term,
        extreme: Extreme::Min,
        both_ways: false,
        parent: None,
        carried: Carried::default(),
    };
    let reached = |graph: &Graph| {
        let edges = Edges { graph, source: None, target: None, term: &search.term };
        let seeds = Seeds::Listed { vertices: vec![hub].into(), values: None };
        with_job(&edges, &search, seeds, None, |job| kernels.solve(job, None)).map(|ran| ran.value.present)
    };
    let mut members =
        reached(graph)?.bitmap()?.map_or_else(|| (0..graph.vertices() as u32).collect(), Bitmap::members);
    if !graph.facts.symmetric
        && let Some(backwards) = reached(&graph.transposed())?.bitmap()?
    {
        members.retain(|&vertex| backwards.contains(vertex as usize));
    }
    Ok(members)
}
