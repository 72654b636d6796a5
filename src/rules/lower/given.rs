//! The graph of a program that a `use` gives its edges.

use super::Lowering;
use super::checks::require_among;
use crate::error::Result;
use crate::plan::{Expr, Op, Plan, Select, Step};
use crate::rules::program::TableId;
use crate::rules::table::{Purpose, Table};
use crate::storage::Type;

impl Lowering<'_> {
    /// Fills `nodes` with the ends of the edges, or else with the `listed` vertices, which must hold those.
    pub(super) fn vertices(&mut self, nodes: TableId, edges: TableId, listed: Option<TableId>) -> Result<()> {
        let (edges, schema) = (self.stored(edges)?, self.tables[nodes].row_layout());
        let edges = edges.without_nulls(0..2);
        let end = |at| edges.map(vec![edges.column(at).cast(&schema[0], None)]);
        let ends = Plan::union(schema.clone(), vec![end(0), end(1)]);
        let Some(listed) = listed else { return self.fill(nodes, &ends) };
        self.import(listed, nodes)?;
        let (vertices, message) =
            (self.stored(nodes)?, "an end of an edge is missing from the given `Node`: ");
        self.compiled.checks.push(require_among(&ends, 0, &vertices, message, &self.tables[nodes].span));
        Ok(())
    }

    /// A parameter that is used as a vertex must be one.
    pub(super) fn require_given_vertices(&mut self) -> Result<()> {
        for (value, nodes, span) in self.compiled.parameters.given_vertices() {
            let (vertices, message) = (self.stored(nodes)?, "the given graph has no vertex ");
            let mut ids = Select { output: vec![value.clone()], ..Select::default() };
            if let Type::List(id) = value.ty() {
                let variable = ids.new_variable(Type::clone(&id));
                (ids.steps, ids.output) = (vec![Step::Unnest(variable, value)], vec![ids.variable(variable)]);
            }
            self.compiled.checks.push(require_among(
                &Plan::select(ids, Vec::new()),
                0,
                &vertices,
                message,
                &span,
            ));
        }
        Ok(())
    }
}

/// The columns of `source` that a given `Edge` or `Node` asks for, if it has them all. After the ids, a column
/// is found by its name. The weight is otherwise the one called `weight`, the third, or 1.
pub(super) fn properties(source: &Table, rows: &Plan, table: &Table) -> Option<Plan> {
    let ids = if &*table.name == "Edge" { Op::WEIGHT_COLUMN } else { 1 };
    let named = |name: &str| (ids..rows.schema.len()).find(|&at| *source.columns[at].name == *name);
    let column = |at: usize| match named(&table.columns[at].name) {
        _ if at < ids => Some(rows.column(at)),
        Some(found) => Some(rows.column(found)),
        None if (at, ids) != (Op::WEIGHT_COLUMN, Op::WEIGHT_COLUMN) => None,
        None if at < rows.schema.len() => Some(rows.column(named("weight").unwrap_or(at))),
        // Edges that an outer program has changed may have lost their weights.
        None => (source.purpose != Purpose::Given).then(|| Expr::Constant(1.into())),
    };
    Some(rows.map((0..table.columns.len()).map(column).collect::<Option<_>>()?))
}
