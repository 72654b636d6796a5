//! Gives a plan the graph's repeated edges, where it asks for them and they make a difference.

use hashbrown::HashMap;

use super::flows::{Flows, Place};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::exec::Environment;
use crate::formats::Graph;
use crate::plan::{Op, Plan};
use crate::storage::graph::RepeatRun;

impl Engine {
    /// The same plans, less the repeats that reach neither a count nor a result. So a shortest path
    /// still finds the graph itself, and its kernel.
    pub(in crate::engine) fn without_idle_repeats(roots: &[Plan]) -> Vec<Plan> {
        let nodes = Plan::post_order(roots);
        if !nodes.iter().any(Plan::scans_repeated_edges) {
            return roots.to_vec();
        }
        let flows = Flows::among(&nodes);
        let is_idle = |bag| {
            let reached = flows.follow(vec![Place::Rows(bag)], None);
            reached.first_count.is_none() && !roots.iter().any(|root| reached.has(Place::Rows(root)))
        };
        let mut pruned: HashMap<&Plan, Plan> = HashMap::new();
        for node in &nodes {
            let plan = match node.as_edges_with_repeats() {
                Some([edges, _]) if is_idle(node) => edges.with_origin(node.origin.clone()),
                _ => node.with_inputs(node.inputs.iter().map(|input| pruned[input].clone()).collect()),
            };
            pruned.insert(node, plan);
        }
        roots.iter().map(|root| pruned[root].clone()).collect()
    }

    /// Adds the tables of repeated edges that `roots` scan.
    pub(in crate::engine) fn supply_repeats(
        &self,
        roots: &[Plan],
        environment: &mut Environment,
    ) -> Result<()> {
        let Some(graph) = self.graph.as_ref().filter(|graph| graph.had_repeats()) else { return Ok(()) };
        for node in Plan::post_order(roots).iter().filter(|node| node.scans_repeated_edges()) {
            let Op::Scan { name, .. } = &node.op else { continue };
            let runs = graph.require_counted_repeats()?;
            refuse_both_ways(graph, runs)?;
            let row_bytes = size_of::<u64>() * node.schema.len();
            environment.limits().lease((RepeatRun::total(runs) as usize).saturating_mul(row_bytes))?;
            environment.tables.insert(name.clone(), graph.matrix().repeated_rows(&node.schema)?.into());
        }
        Ok(())
    }
}

/// A file that lists an undirected graph from both ends of each edge may not mean to double its weights.
fn refuse_both_ways(graph: &Graph, runs: &[RepeatRun]) -> Result<()> {
    let (info, entries) = (graph.info(), graph.matrix().facts.entries);
    let twice: u64 = runs.iter().filter(|run| run.repeats == 1).map(|run| u64::from(run.len)).sum();
    if info.directed || twice == 0 || twice < entries - info.self_loops {
        return Ok(());
    }
    Err(Error::data("every undirected edge is in two repeated rows, as when a file lists it both ways")
        .with_help("use `--repeats merge` to count it once, or `--repeats sum` to add the two"))
}
