//! The repeats that a plain table holds aside, from its load on.

use std::sync::Arc;

use super::flows::{Flows, Place};
use super::{refusal, span_of};
use crate::engine::Engine;
use crate::engine::compile::Plans;
use crate::error::Result;
use crate::exec::Environment;
use crate::plan::{Op, Plan, Select};
use crate::rules;
use crate::storage::{Batch, Series, Type};

/// What a load leaves beside the rows that its plan scans.
pub(in crate::engine) struct Loaded {
    pub table: Arc<str>,
    pub scan: Arc<str>,
    /// All that the table now holds aside, those of earlier loads included.
    pub repeats: Option<Batch>,
}

/// Nodes that read a table without its repeats.
struct Source<'a> {
    table: &'a str,
    nodes: Vec<&'a Plan>,
    /// `None` for the graph's.
    repeats: Option<&'a Batch>,
}

impl Engine {
    /// The repeats that each table of a program will hold aside, unless they would change its results.
    pub(in crate::engine) fn follow_repeats(
        &self,
        plans: &Plans,
        loads: &[Loaded],
    ) -> Result<Vec<Option<Batch>>> {
        let (nodes, mut kept) = (Plan::post_order(&plans.as_written), vec![None; plans.as_written.len()]);
        let sources = self.sources(&nodes, loads);
        if sources.is_empty() {
            return Ok(kept);
        }
        let flows = Flows::among(&nodes);
        for Source { table: name, nodes, repeats } in sources {
            let refuse = |action, node| refusal(action, repeats.and(Some(name)), span_of(node));
            let reached = flows.follow(nodes.iter().copied().map(Place::Rows).collect(), Some(name));
            if let Some(count) = reached.first_count {
                return Err(refuse("counts or adds up rows", count));
            }
            for (((table, _), root), kept) in plans.program.kept().zip(&plans.as_written).zip(&mut kept) {
                if !reached.has(Place::Rows(root)) {
                    continue;
                }
                if table.multiset {
                    return Err(refuse("fills a multiset with rows", root));
                }
                let rows = repeats.map_or_else(|| self.edge_repeats(&nodes[0].schema), |it| Ok(it.clone()));
                let rows = rows.ok().and_then(|rows| fit(&rows, &table.types()));
                *kept = Some(rows.ok_or_else(|| refuse("adds to the rows", root))?);
            }
        }
        Ok(kept)
    }

    fn sources<'a>(&'a self, nodes: &'a [Plan], loads: &'a [Loaded]) -> Vec<Source<'a>> {
        let of_table = |node: &'a Plan| {
            let Op::Scan { name, .. } = &node.op else { return None };
            let table = node.origin.as_ref().map_or(name, |origin| &origin.table);
            let (table, repeats) = match loads.iter().find(|load| load.scan == *name || load.table == *table)
            {
                Some(load) => (&load.table, &load.repeats),
                None => (table, &self.stored.get(name)?.repeats),
            };
            Some(Source { table, nodes: vec![node], repeats: Some(repeats.as_ref()?) })
        };
        let edges = Source { table: "Edge", nodes: self.merged_edges(nodes).collect(), repeats: None };
        nodes.iter().filter_map(of_table).chain((!edges.nodes.is_empty()).then_some(edges)).collect()
    }

    fn edge_repeats(&self, types: &[Type]) -> Result<Batch> {
        let Some(graph) = &self.graph else { return Ok(Batch::empty(types)) };
        graph.require_counted_repeats()?;
        graph.matrix().repeated_rows(types)
    }

    /// A table's rows in the columns that users see, with the repeats that it or the graph holds aside.
    pub(in crate::engine) fn with_repeats(&self, table: &rules::Table) -> Result<(Plan, Environment)> {
        let mut bag = table.clone();
        bag.multiset |= !table.is_edge_pairs();
        let mut rows = table.present(&bag.stored_rows(self.matrix())?);
        let mut environment = self.environment(std::slice::from_ref(&rows));
        self.supply_repeats(std::slice::from_ref(&rows), &mut environment)?;
        if let Some(repeats) = self.stored.get(&table.name).and_then(|stored| stored.repeats.as_ref()) {
            let name: Arc<str> = format!("repeats of {}", table.name).into();
            environment.tables.insert(name.clone(), repeats.clone().into());
            let repeats = Plan::new(Op::Scan { name, key: None }, Vec::new(), rows.schema.clone());
            // A row of a pass that has since been discarded takes its repeats with it.
            let mut both = Select::over(&rows.schema, Vec::new(), rows.columns());
            both.atoms.push(both.atoms[0].clone());
            rows =
                Plan::union(rows.schema.clone(), vec![rows.clone(), Plan::select(both, vec![repeats, rows])]);
        }
        Ok((rows, environment))
    }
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
