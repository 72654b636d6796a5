//! Gives a plan the properties of the graph that it scans, with or without the repeats among them.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use super::edges::unambiguous_repeats;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::exec::{Environment, Relation};
use crate::formats::{BoundGraph, Graph};
use crate::kernel::{Vertices, coded};
use crate::limits::Limits;
use crate::parallel::lock;
use crate::plan::{GraphColumn, GraphRows, Op, Plan, PropertyScan};
use crate::storage::graph::{EdgeTable, Property};
use crate::storage::{Batch, Codes, Column, Csr, DictionaryColumn, Type, Workspace};

/// The rows of each scan so far, which keep their indexes and matrices from run to run.
#[derive(Default)]
pub(in crate::engine) struct PropertyTables(Mutex<HashMap<Arc<str>, Scanned>>);

#[derive(Clone)]
pub(super) struct Scanned {
    rows: Relation,
    /// The rows that a set leaves out, until the user says what they mean.
    pub repeats: Option<Batch>,
}

impl Engine {
    pub(super) fn supply_properties(&self, roots: &[Plan], environment: &mut Environment) -> Result<()> {
        if self.bound().is_none() {
            return Ok(());
        }
        for node in &Plan::post_order(roots) {
            if let (Op::Scan { name, .. }, Some(scanned)) = (&node.op, self.scan_properties(node)?) {
                environment.tables.insert(name.clone(), scanned.rows);
            }
        }
        Ok(())
    }

    /// `None` unless the node is a [`PropertyScan`].
    pub(super) fn scan_properties(&self, node: &Plan) -> Result<Option<Scanned>> {
        let (Some(graph), Op::Scan { name, .. }, Some(scan)) =
            (self.bound(), &node.op, PropertyScan::of(node))
        else {
            return Ok(None);
        };
        let known = &self.plans.properties.0;
        if let Some(scanned) = lock(known).get(name) {
            return Ok(Some(scanned.clone()));
        }
        let graph = graph.held("the program reads the rows of its input")?;
        let scanned = match scan.rows {
            GraphRows::Vertices => vertices(graph, &scan),
            _ => edges(graph, &scan, &self.environment(&[]).limits()),
        };
        let spans = node.origin.iter().flat_map(|origin| &origin.span);
        let scanned = scanned.map_err(|error| spans.fold(error, Error::at))?;
        lock(known).insert(name.clone(), scanned.clone());
        Ok(Some(scanned))
    }
}

fn vertices(graph: &Graph, scan: &PropertyScan) -> Result<Scanned> {
    let (ids, properties) = (&graph.matrix().ids, &graph.matrix().properties.vertices);
    let column = |(column, ty): (&GraphColumn, Type)| match column {
        GraphColumn::Property(name) => graph.read_property(named(properties, name)?, &ty, None),
        _ => {
            let codes = Codes::Run(0..ids.len() as u32);
            Ok(Column::Dictionary(DictionaryColumn { codes, dictionary: ids.clone(), ty }))
        }
    };
    let rows = Batch::new(scan.columns().map(column).collect::<Result<_>>()?);
    let (schema, values) = (rows.types(), &rows.columns[1..]);
    let rows = if schema[1..].iter().all(Type::is_fixed_width) {
        let columns = values.iter().cloned().map(Into::into).collect();
        Relation::vertices(Vertices { columns, ..Vertices::all(ids.clone()) }, schema)
    } else {
        rows.into()
    };
    Ok(Scanned { rows, repeats: None })
}

fn edges(graph: &Graph, scan: &PropertyScan, limits: &Limits) -> Result<Scanned> {
    let table = graph.input_rows()?;
    let (all, weights) = (table.rows.get()?, || table.weights());
    let _lease = limits.lease(size_of_val(&*all.neighbors))?;
    let mut values = Vec::new();
    for (column, ty) in scan.columns() {
        values.push(match column {
            GraphColumn::Id | GraphColumn::Position => continue,
            GraphColumn::Property(name) => {
                graph.read_property(named(&table.columns, name)?, &ty, Some(all))?
            }
            GraphColumn::Weight => {
                graph.require_chosen_weights()?;
                graph.read_property(&weights()?, &ty, Some(all))?
            }
        });
    }
    let has_parallel_rows = all.neighbors.len() as u64 > graph.pairs();
    let kept = match scan.rows {
        GraphRows::DistinctEdges if has_parallel_rows => Some(all.first_entries(&values)),
        GraphRows::EveryEdge if graph.had_repeats() => return every_row(graph, scan, &table, &values),
        GraphRows::EveryEdge if has_parallel_rows && table.is_merged => {
            Some(all.first_entries(&[&values[..], &[weights()?.values.get()?.clone()]].concat()))
        }
        _ => None,
    };
    let Some(kept) = kept.filter(|kept| kept.len() < all.neighbors.len()) else {
        return Ok(Scanned { rows: relation(graph, scan, all, all, &values), repeats: None });
    };
    let some = |entries: &[u32]| -> Result<Relation> {
        let values = Vec::from_iter(values.iter().map(|column| column.take(entries)));
        Ok(relation(graph, scan, all, &all.filtered(entries, &Workspace::unbounded())?, &values))
    };
    let mut firsts = kept.iter().peekable();
    let others = (0..all.neighbors.len() as u32).filter(|entry| firsts.next_if_eq(&entry).is_none());
    let repeats = (!table.is_merged).then(|| some(&Vec::from_iter(others))?.batch()).transpose()?;
    Ok(Scanned { rows: some(&kept)?, repeats })
}

/// Refuses rows that may only be an undirected graph that is listed both ways.
fn every_row(graph: &Graph, scan: &PropertyScan, table: &EdgeTable, values: &[Column]) -> Result<Scanned> {
    let all = table.rows.get()?;
    if let Err(doubt) = unambiguous_repeats(graph)
        && all.first_entries(values).len() as u64 <= graph.matrix().facts.entries
    {
        return Err(doubt);
    }
    Ok(Scanned { rows: relation(graph, scan, all, all, values), repeats: None })
}

/// The scan's columns for `rows`, which are among `all`, and have these `values` beside their ends.
fn relation(graph: &Graph, scan: &PropertyScan, all: &Csr, rows: &Csr, values: &[Column]) -> Relation {
    let (matrix, len) = (graph.matrix(), rows.neighbors.len());
    let mut ends = [rows.rows_of(0..len).into(), rows.neighbors.clone()].into_iter();
    let mut values = values.iter().cloned();
    let column = |(column, ty): (&GraphColumn, Type)| match column {
        GraphColumn::Id => ends.next().map(|codes| coded(codes, &matrix.ids, ty)),
        GraphColumn::Position => Some(Column::Long((0..len as i64).collect())),
        GraphColumn::Weight | GraphColumn::Property(_) => values.next(),
    };
    let batch = Batch::new(scan.columns().filter_map(column).collect());
    let entries =
        matrix.entries(rows.clone(), all.neighbors.len() as u64, graph.pairs(), !graph.is_directed());
    Relation::of_entries(batch, entries)
}

fn named<'a>(properties: &'a [Property], name: &str) -> Result<&'a Property> {
    let found = properties.iter().find(|property| *property.name == *name);
    found.ok_or_else(|| Error::program(format!("the graph has no property `{name}`")))
}
