//! `Edge` and `Node`: the bound graph, in the types that a program declares for it.

use super::table::{Column, Table};
use super::term::spell;
use crate::error::Result;
use crate::formats::{BoundGraph, Named};
use crate::plan::{GraphColumn, GraphRows, Op, Origin, Plan, PropertyScan};
use crate::storage::Type;
use crate::syntax::refuse;

/// The names that stand for the graph.
pub(crate) const VIEWS: [&str; 2] = ["Edge", "Node"];

const NAMES_A_TYPE: &str = "the program leaves the scale of the weights to their values";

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

    /// Gives each bare column of this view the scale or the zone of what it reads. Faults show when that is read.
    pub(super) fn settle_view(&mut self, graph: &dyn BoundGraph) {
        for position in 0..self.columns.len() {
            if let Column { is_bare: true, kind, .. } = &self.columns[position]
                && let (Ok(Some(named)), Some(bare)) = (self.reads(position, graph), kind.simple())
                && let Ok(found) =
                    graph.held(NAMES_A_TYPE).and_then(|it| it.matrix().settled_type(named, bare))
            {
                self.columns[position].settle(&found);
            }
        }
    }

    /// What a column of this view holds, unless that is an id: the property of its name, or else the weight.
    fn reads<'a>(&self, position: usize, graph: &'a dyn BoundGraph) -> Result<Option<Named<'a>>> {
        let (Column { name, kind, .. }, of_edges) = (&self.columns[position], &*self.name == "Edge");
        let may_be_weight = of_edges
            && position == Op::WEIGHT_COLUMN
            && kind.simple().is_some_and(|ty| ty.required().is_weight());
        match graph.properties().find(of_edges, name).or(may_be_weight.then_some(Named::Weight)) {
            _ if position <= usize::from(of_edges) => Ok(None),
            None => {
                let message =
                    format!("`{}` is a view of the graph, which has no property `{name}`", self.name);
                Err(refuse(&self.span, message, graph.properties().listed(of_edges)))
            }
            named => Ok(named),
        }
    }
}

pub(super) fn rows(table: &Table, graph: &dyn BoundGraph) -> Result<Plan> {
    let (op, ends, example) = match &*table.name {
        "Node" => (Op::Nodes, 1, "`Node(vertex id).`"),
        _ => (Op::Edges, 2, "`Edge(vertex a, vertex b).` or `Edge(vertex a, vertex b, double weight).`"),
    };
    if table.columns.len() < ends
        || table.pass.is_some()
        || table.columns[ends..].iter().any(|it| it.kind.simple().is_none())
    {
        let message = format!("`{}` is a view of the graph, and these columns do not fit it", table.name);
        return Err(refuse(&table.span, message, format!("declare {example} or use another name")));
    }
    let misfit = |column: &Column, what: &str, help: &str| {
        let (name, kind) = (&column.name, &column.kind);
        let message = format!("`{kind} {name}` in `{}` cannot hold every {what} of the graph", table.name);
        refuse(&table.span, message, help)
    };
    let id =
        |column| id_type(column, graph).ok_or_else(|| misfit(column, "vertex id", "declare it as `vertex`"));
    let mut schema = table.columns[..ends].iter().map(id).collect::<Result<Vec<_>>>()?;
    let column = |named: Option<Named>| match named {
        None => GraphColumn::Id,
        Some(Named::Weight) => GraphColumn::Weight,
        Some(Named::Property(property)) => GraphColumn::Property(property.name.to_string()),
    };
    let read =
        (0..table.columns.len()).map(|at| table.reads(at, graph).map(column)).collect::<Result<Vec<_>>>()?;
    schema.extend(table.row_layout().split_off(ends));
    let origin = table.row_origin(&table.span);
    let mut rows = match (&read[ends..], &schema[ends..]) {
        ([GraphColumn::Weight], [ty]) if ty.is_number() && !graph.holds_weights_as(ty)? => {
            return Err(misfit(&table.columns[ends], "weight", "declare it as `double`, or `long`"));
        }
        ([] | [GraphColumn::Weight], types) if types.iter().all(Type::is_number) => match op {
            Op::Edges if table.multiset => every_row(schema, graph, origin),
            _ => Plan::leaf(op, schema, origin),
        },
        _ => {
            let rows = match op {
                Op::Nodes => GraphRows::Vertices,
                _ if table.multiset => GraphRows::EveryEdge,
                _ => GraphRows::DistinctEdges,
            };
            PropertyScan::new(rows, read.into_iter().zip(schema)).plan(origin)
        }
    };
    let declared = table.row_layout();
    if rows.schema != declared {
        let convert = |(position, ty): (usize, &Type)| match ty {
            _ if position >= ends => rows.column(position),
            Type::String => spell(rows.column(position)),
            _ => rows.column(position).cast(ty, None),
        };
        rows = rows.map(declared.iter().enumerate().map(convert).collect());
    }
    let is_proved = |position, range: &_| position < ends && graph.ids_are_within(range);
    Ok(table.check_ranges(table.named(&rows), is_proved))
}

/// The edges as a bag, with a row for each of the input's. Parallel edges stay even if the weight is not
/// read.
fn every_row(mut schema: Vec<Type>, graph: &dyn BoundGraph, origin: Origin) -> Plan {
    if schema.len() <= Op::WEIGHT_COLUMN {
        schema.push(graph.facts().weight_type());
        return every_row(schema, graph, origin).project(0..Op::WEIGHT_COLUMN);
    }
    if graph.had_repeats() {
        Plan::edges_with_repeats(schema, origin)
    } else {
        Plan::leaf(Op::Edges, schema, origin)
    }
}

/// The type in which to read ids for a column, if it can hold them all exactly.
fn id_type(column: &Column, graph: &dyn BoundGraph) -> Option<Type> {
    let stored = graph.id_type();
    let (range, read_as) = match column.kind.simple()? {
        Type::String => return Some(stored),
        _ if stored == Type::String => return None,
        Type::Int => (i32::MIN.into()..=i32::MAX.into(), Type::Int),
        Type::Long => return Some(stored),
        Type::Float => (-1 << f32::MANTISSA_DIGITS..=1 << f32::MANTISSA_DIGITS, stored),
        Type::Double => (-1 << f64::MANTISSA_DIGITS..=1 << f64::MANTISSA_DIGITS, stored),
        _ => return None,
    };
    graph.ids_are_within(&range).then_some(read_as)
}
