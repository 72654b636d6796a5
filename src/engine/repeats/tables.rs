//! The repeats that a plain table holds aside, from its load on.

use super::edges::{READS_REPEATS, unambiguous_repeats};
use super::refusal;
use crate::engine::Engine;
use crate::engine::compile::Plans;
use crate::engine::lineage::{Lineage, Place};
use crate::error::Result;
use crate::exec;
use crate::plan::{GraphRows, Op, Plan, PropertyScan};
use crate::rules::Load;
use crate::storage::{Batch, Series, Type};

/// Nodes that read a table without its repeats.
struct Source<'a> {
    table: &'a str,
    nodes: Vec<&'a Plan>,
    /// `None` for the graph's.
    repeats: Option<&'a Batch>,
}

impl Engine {
    /// The repeats that each root of a program holds aside, unless they would change its results.
    /// Each of the `loads` comes with those of its table.
    pub(in crate::engine) fn follow_repeats(
        &self,
        plans: &Plans,
        loads: &[(&Load, Option<Batch>)],
    ) -> Result<Vec<Option<Batch>>> {
        let (nodes, mut held) = (Plan::post_order(&plans.as_written), vec![None; plans.as_written.len()]);
        let sources = self.sources(&nodes, loads);
        let is_edge_set =
            |node: &&Plan| PropertyScan::of(node).is_some_and(|it| it.rows == GraphRows::DistinctEdges);
        let edge_sets = Vec::from_iter(nodes.iter().filter(is_edge_set));
        if sources.is_empty() && edge_sets.is_empty() {
            return Ok(held);
        }
        let queried = plans.program.queries.iter().map(|query| (&query.table, true));
        let tables = Vec::from_iter(plans.program.kept().map(|(table, _)| (table, false)).chain(queried));
        let lineage = Lineage::of(&nodes);
        let mut of_properties = Vec::new();
        for set in edge_sets.into_iter().filter(|set| !lineage.ignores_repeats(set, &plans.as_written)) {
            of_properties
                .extend(self.scan_properties(set)?.and_then(|it| it.repeats).map(|rows| (set, rows)));
        }
        let of_properties = of_properties.iter().map(|(set, rows)| Source {
            table: "Edge",
            nodes: vec![set],
            repeats: Some(rows),
        });
        for Source { table: name, nodes, repeats } in sources.into_iter().chain(of_properties) {
            let is_graph = repeats.is_none() || PropertyScan::of(nodes[0]).is_some();
            let refuse = |action, node| refusal(action, (!is_graph).then_some(name), node);
            let reached = lineage
                .follow_through(nodes.iter().copied().map(Place::Rows).collect(), |set| is_own(set, name))
                .map_err(|count| refuse("counts or adds up rows", count))?;
            for ((&(table, is_query), root), held) in tables.iter().zip(&plans.as_written).zip(&mut held) {
                if !reached.contains(&Place::Rows(root)) {
                    continue;
                }
                if table.multiset {
                    return Err(refuse("fills a multiset with rows", root));
                }
                let rows = match repeats {
                    Some(rows) => rows.clone(),
                    // A graph that cannot give its repeats can still be looked at.
                    None if is_query
                        && self
                            .held_graph(READS_REPEATS)?
                            .is_some_and(|it| unambiguous_repeats(it).is_err()) =>
                    {
                        continue;
                    }
                    None => self.repeated_edges(&nodes[0].schema)?,
                };
                *held = Some(
                    fit(&rows, &Vec::from_iter(table.types().iter().map(Type::erased)))
                        .ok_or_else(|| refuse("converts the rows", root))?,
                );
            }
        }
        Ok(held)
    }

    fn sources<'a>(&'a self, nodes: &'a [Plan], loads: &'a [(&Load, Option<Batch>)]) -> Vec<Source<'a>> {
        let of_table = |node: &'a Plan| {
            let Op::Scan { name, .. } = &node.op else { return None };
            let table = node.origin.as_ref().map_or(name, |origin| &origin.table);
            let stored = self.stored.get(name);
            let is_loaded = |load: &Load| load.scan == *name || stored.is_some() && load.table.name == *table;
            let (table, repeats) = match loads.iter().find(|(load, _)| is_loaded(load)) {
                Some((load, repeats)) => (&load.table.name, repeats),
                None => (table, &stored?.repeats),
            };
            Some(Source { table, nodes: vec![node], repeats: Some(repeats.as_ref()?) })
        };
        let edges = Source { table: "Edge", nodes: self.merged_edges(nodes).collect(), repeats: None };
        nodes.iter().filter_map(of_table).chain((!edges.nodes.is_empty()).then_some(edges)).collect()
    }

    /// Distinct rows, and those of `repeats` that equal one. The others were filtered out or discarded.
    pub(in crate::engine) fn restore_repeats(&self, rows: Batch, repeats: Option<&Batch>) -> Result<Batch> {
        let Some(repeats) = repeats else { return Ok(rows) };
        let (types, mut environment) = (rows.types(), self.environment(&[]));
        let [repeats, set] = [("repeats", repeats), ("rows", &rows)].map(|(name, rows)| {
            environment.tables.insert(name.into(), rows.clone().into());
            Plan::new(Op::Scan { name: name.into(), key: None }, Vec::new(), types.clone())
        });
        let matches = exec::execute(&[repeats.semi_join(&set)], &environment)?.relations;
        Batch::concat(&types, &[rows, matches[0].batch()?])
    }
}

/// Whether a node makes `table` itself a set, and so would not be there if that were a multiset.
/// A used program's `Edge(a, b)` has the name of its user's weighted edges, but is always a set.
fn is_own(set: &Plan, table: &str) -> bool {
    let is_edge_pairs = table == "Edge" && set.schema.len() == Op::WEIGHT_COLUMN;
    !is_edge_pairs && set.origin.as_ref().is_some_and(|origin| *origin.table == *table)
}

/// The rows in these types, if no value changes.
fn fit(rows: &Batch, types: &[Type]) -> Option<Batch> {
    if rows.types() == types {
        return Some(rows.clone());
    }
    let columns =
        rows.columns.iter().zip(types).map(|(column, ty)| Some(Series::of(column).cast(ty).ok()?.0));
    columns.collect::<Option<_>>().filter(|_| rows.columns.len() == types.len()).map(Batch::new)
}
