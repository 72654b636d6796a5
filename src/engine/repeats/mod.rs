//! Rows that an input repeated, while the user has not said what that means: three equal payments
//! must not become one.
//!
//! Rules see a graph or a plain table as a set, with the repeats held aside. A rule whose result they
//! would change is refused. Every other reader takes a bag, and gets the repeats back.

mod edges;
mod properties;
mod tables;

use std::sync::Arc;

use hashbrown::HashSet;
pub(super) use properties::PropertyTables;

use super::Engine;
use super::lineage::{Lineage, Place};
use crate::error::{Error, Result};
use crate::message::message;
use crate::plan::{Merges, Op, Plan};

/// By the name under which a plan scans them, for the tables that are not the engine's.
pub(super) type ScannedMerges = std::collections::HashMap<Arc<str>, Merges>;

impl Engine {
    /// For each of `roots`, the columns that hold weights of merged repeated edges. Summing one is refused.
    ///
    /// The weights are followed through sets too: repeats leave a set as it is, but adding them up would not.
    pub(super) fn follow_merges(&self, roots: &[Plan], scanned: &ScannedMerges) -> Result<Vec<Merges>> {
        let nodes = Plan::post_order(roots);
        let mut sources =
            Vec::from_iter(self.merged_edges(&nodes).map(|it| Place::Column(it, Op::WEIGHT_COLUMN)));
        for node in &nodes {
            let Op::Scan { name, .. } = &node.op else { continue };
            let merges = scanned.get(name).or_else(|| self.stored.get(name).map(|stored| &stored.merges));
            let held = merges.into_iter().flat_map(|merges| merges.range(..node.schema.len()));
            sources.extend(held.map(|&column| Place::Column(node, column)));
        }
        if sources.is_empty() {
            return Ok(vec![Merges::new(); roots.len()]);
        }
        let reached = Lineage::of(&nodes).follow(sources);
        let reached = reached.map_err(|sum| refusal("adds up weights", None, sum))?;
        let merges = |root: &Plan| {
            (0..root.schema.len()).filter(|&at| reached.contains(&Place::Column(root, at))).collect()
        };
        Ok(roots.iter().map(merges).collect())
    }

    fn had_repeats(&self) -> bool {
        self.bound().is_some_and(|graph| graph.had_repeats())
    }

    /// The nodes that read the weighted edges as a set, if the graph had repeats.
    fn merged_edges<'a>(&self, nodes: &'a [Plan]) -> impl Iterator<Item = &'a Plan> + use<'a> {
        let nodes = if self.had_repeats() { nodes } else { &[] };
        let bags = nodes.iter().filter_map(Plan::as_edges_with_repeats);
        let in_bags: HashSet<Plan> = bags.flat_map(|parts| Plan::post_order(parts)).collect();
        let is_weighted = |node: &Plan| node.op == Op::Edges && node.schema.len() > Op::WEIGHT_COLUMN;
        nodes.iter().filter(move |&node| is_weighted(node) && !in_bags.contains(node))
    }
}

/// `action` is what `node` does with the rows of `table`, or else with the graph's.
fn refusal(action: &str, table: Option<&str>, node: &Plan) -> Error {
    let help = match table {
        Some(table) => message!(
            "declare {table} as a `multiset`, or load it with {}, to count every row; \
             {} counts equal rows once",
            Repeats = "sum",
            Repeats = "merge"
        ),
        None => message!(
            "use {} to join the edges between two vertices into one of their total weight, \
             or declare Edge as a `multiset` to count every row; {} counts equal rows once",
            Repeats = "sum",
            Repeats = "merge"
        ),
    };
    let input = table.unwrap_or("the graph");
    let error =
        Error::data(format!("this {action} of {input}, whose input had repeated rows")).with_help(help);
    node.origin.iter().flat_map(|origin| &origin.span).fold(error, Error::at)
}
