//! Gives a plan the graph's repeated edges, where it asks for them and they make a difference.

use hashbrown::HashMap;

use crate::engine::Engine;
use crate::engine::lineage::Lineage;
use crate::error::{Error, Result};
use crate::exec::Environment;
use crate::formats::Graph;
use crate::message::message;
use crate::plan::{GraphRows, Op, Plan, PropertyScan};
use crate::storage::graph::RepeatRun;
use crate::storage::{Batch, Type};

pub(super) const READS_REPEATS: &str = "the program reads its repeated rows";

impl Engine {
    /// Drops each scan of repeated edges whose duplicates reach neither a count nor a result. A shortest path
    /// then reads the plain graph, and still gets its kernel. Nor are such duplicates looked for among properties.
    pub(in crate::engine) fn without_idle_repeats(roots: &[Plan]) -> Vec<Plan> {
        let nodes = Plan::post_order(roots);
        if !nodes.iter().any(|node| node.scans_repeated_edges() || PropertyScan::of(node).is_some()) {
            return roots.to_vec();
        }
        let lineage = Lineage::of(&nodes);
        let is_idle = |bag| lineage.ignores_repeats(bag, roots);
        // In a join of a table with itself, repeats would multiply the work.
        let is_read_once =
            |scan| nodes.iter().flat_map(|node| &node.inputs).filter(|&it| it == scan).count() == 1;
        let mut pruned: HashMap<&Plan, Plan> = HashMap::new();
        for node in &nodes {
            let plan = match node.as_edges_with_repeats() {
                Some([edges, _]) if is_idle(node) => edges.with_origin(node.origin.clone()),
                _ if let (Some(mut scan), Some(origin)) = (PropertyScan::of(node), &node.origin)
                    && scan.rows != GraphRows::Vertices
                    && is_idle(node)
                    && is_read_once(node) =>
                {
                    scan.rows = GraphRows::AnyEdges;
                    scan.plan(origin.clone())
                }
                _ => node.with_inputs(node.inputs.iter().map(|input| pruned[input].clone()).collect()),
            };
            pruned.insert(node, plan);
        }
        roots.iter().map(|root| pruned[root].clone()).collect()
    }

    /// Adds the tables of repeated edges that `roots` scan, and those of properties.
    pub(in crate::engine) fn supply_repeats(
        &self,
        roots: &[Plan],
        environment: &mut Environment,
    ) -> Result<()> {
        self.supply_properties(roots, environment)?;
        if !self.had_repeats() {
            return Ok(());
        }
        for node in Plan::post_order(roots).iter().filter(|node| node.scans_repeated_edges()) {
            let Op::Scan { name, .. } = &node.op else { continue };
            environment.tables.insert(name.clone(), self.repeated_edges(&node.schema)?.into());
        }
        Ok(())
    }

    /// A row for each repeat of an edge, in these types.
    pub(super) fn repeated_edges(&self, types: &[Type]) -> Result<Batch> {
        let Some(graph) = self.held_graph(READS_REPEATS)? else { return Ok(Batch::empty(types)) };
        let rows = RepeatRun::total(unambiguous_repeats(graph)?) as usize;
        self.environment(&[]).limits().lease(rows.saturating_mul(size_of::<u64>() * types.len()))?;
        graph.matrix().repeated_rows(types)
    }
}

/// The graph's repeats, unless they are unknown, or may only be a way to write an undirected graph down.
pub(super) fn unambiguous_repeats(graph: &Graph) -> Result<&[RepeatRun]> {
    let (runs, info, entries) =
        (graph.require_counted_repeats()?, graph.info(), graph.matrix().facts.entries);
    let twice: u64 = runs.iter().filter(|run| run.repeats == 1).map(|run| u64::from(run.len)).sum();
    if info.directed || twice == 0 || twice < entries.saturating_sub(info.self_loops) {
        return Ok(runs);
    }
    Err(Error::data("every undirected edge is in two repeated rows, as when a file lists it both ways")
        .with_help(message!(
            "use {} to count it once, or {} to add the two",
            Repeats = "merge",
            Repeats = "sum"
        )))
}
