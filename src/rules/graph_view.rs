//! `Edge` and `Node`: the bound graph, in the types that a program declares for it.

use std::ops::RangeInclusive;

use super::table::{Column, Table};
use super::term::spell;
use crate::error::Result;
use crate::plan::{Op, Origin, Plan};
use crate::storage::{Graph, Type};
use crate::syntax::refuse;

/// The names that stand for the graph.
pub(crate) const VIEWS: [&str; 2] = ["Edge", "Node"];

impl Table {
    /// Marks the rows of this `Edge` or `Node` as those of an earlier graph.
    pub fn outdate(&mut self) {
        self.predates_graph = true;
        self.savepoints.iter_mut().for_each(|savepoint| savepoint.table.outdate());
    }

    /// Refuses rows from before the graph was bound: using them and ignoring them would both be wrong.
    pub fn require_current(&self) -> Result<()> {
        if !self.predates_graph || !self.is_stored() {
            return Ok(());
        }
        let message = format!("`{}` holds rows from before this graph was bound", self.name);
        Err(refuse(&self.span, message, format!("`drop {}.` lets the name stand for the graph", self.name)))
    }
}

pub(super) fn rows(table: &Table, graph: &Graph) -> Result<Plan> {
    let (op, example) = match (&*table.name, table.columns.len(), table.pass) {
        ("Node", 1, None) => (Some(Op::Nodes), ""),
        ("Edge", 2 | 3, None) => (Some(Op::Edges), ""),
        ("Node", ..) => (None, "`Node(vertex id).`"),
        _ => (None, "`Edge(vertex a, vertex b).` or `Edge(vertex a, vertex b, double weight).`"),
    };
    let Some(op) = op else {
        let message = format!("`{}` is a view of the graph, and these columns do not fit it", table.name);
        return Err(refuse(&table.span, message, format!("declare {example} or use another name")));
    };
    let source_type = |(position, column): (usize, &Column)| {
        let (found, what, help) = match position {
            Op::WEIGHT_COLUMN => (weight_type(column, graph)?, "weight", "declare it as `double`, or `long`"),
            _ => (id_type(column, graph), "vertex id", "declare it as `vertex`"),
        };
        found.ok_or_else(|| {
            let (name, kind) = (&column.name, &column.kind);
            let message =
                format!("`{kind} {name}` in `{}` cannot hold every {what} of the graph", table.name);
            refuse(&table.span, message, help)
        })
    };
    let schema = table.columns.iter().enumerate().map(source_type).collect::<Result<_>>()?;
    let origin = table.row_origin(&table.span);
    let mut rows = match op {
        Op::Edges if table.multiset => every_row(schema, graph, origin),
        _ => Plan::leaf(op, schema, origin),
    };
    let declared = table.row_layout();
    if rows.schema != declared {
        let convert = |(position, ty): (usize, &Type)| match ty {
            Type::String => spell(rows.column(position)),
            _ => rows.column(position).cast(ty, None),
        };
        rows = rows.map(declared.iter().enumerate().map(convert).collect());
    }
    let is_proved = |position, range: &_| position != Op::WEIGHT_COLUMN && ids_are_within(graph, range);
    Ok(table.check_ranges(table.named(&rows), is_proved))
}

/// The edges as a bag, with a row for each of the input's. Parallel edges stay even if the weight is not
/// read.
fn every_row(mut schema: Vec<Type>, graph: &Graph, origin: Origin) -> Plan {
    if schema.len() <= Op::WEIGHT_COLUMN {
        schema.push(graph.weight_type());
        return every_row(schema, graph, origin).project(0..Op::WEIGHT_COLUMN);
    }
    if graph.repeats.is_none() {
        Plan::leaf(Op::Edges, schema, origin)
    } else {
        Plan::edges_with_repeats(schema, origin)
    }
}

fn weight_type(column: &Column, graph: &Graph) -> Result<Option<Type>> {
    let Some(ty) = column.kind.simple().filter(|ty| ty.is_number()) else { return Ok(None) };
    Ok(graph.holds_weights_as(ty)?.then(|| ty.clone()))
}

/// The type in which to read ids for a column, if it can hold them all exactly.
fn id_type(column: &Column, graph: &Graph) -> Option<Type> {
    let stored = graph.ids.ty();
    let (range, read_as) = match column.kind.simple()? {
        Type::String => return Some(stored),
        _ if stored == Type::String => return None,
        Type::Int => (i32::MIN.into()..=i32::MAX.into(), Type::Int),
        Type::Long => return Some(stored),
        Type::Float => (-1 << f32::MANTISSA_DIGITS..=1 << f32::MANTISSA_DIGITS, stored),
        Type::Double => (-1 << f64::MANTISSA_DIGITS..=1 << f64::MANTISSA_DIGITS, stored),
        _ => return None,
    };
    ids_are_within(graph, &range).then_some(read_as)
}

fn ids_are_within(graph: &Graph, range: &RangeInclusive<i64>) -> bool {
    let ascending = graph.ids.ascending();
    let id = |&vertex: &u32| graph.ids.ids().value(vertex as usize).as_i64();
    [ascending.first(), ascending.last()]
        .into_iter()
        .flatten()
        .all(|end| id(end).is_some_and(|id| range.contains(&id)))
}
