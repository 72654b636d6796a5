//! Declared tables, and how their rows are stored and shown.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::aggregate::Aggregate;
use super::graph_view;
use super::kind::Kind;
use super::savepoint::Savepoint;
use super::syntax::ast;
use super::term::Term;
use crate::error::{Result, Span};
use crate::formats::BoundGraph;
use crate::plan::{Expr, Function, Op, Origin, Plan, Reduction};
use crate::storage::{Type, Value};
use crate::syntax::refuse;

/// A table's declaration, and what is known of its rows.
///
/// It is stored with its pass column first, if it has one, and then its *row*: the other
/// columns, each in its kind's layout.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub name: Arc<str>,
    pub multiset: bool,
    /// The column to show rows in order of, and whether it descends.
    pub sort_by: Option<(usize, bool)>,
    pub(super) columns: Vec<Column>,
    /// The position of the `iter` column.
    pub(super) pass: Option<usize>,
    pub(super) span: Span,
    /// The declaration's tokens, which tell a repeated declaration from a changed one.
    pub(super) spelling: String,
    pub(super) contents: Contents,
    /// The key of its rows in the engine: the table's name, unless this is a savepoint.
    pub stored_as: Arc<str>,
    /// Oldest first.
    pub(super) savepoints: Vec<Savepoint>,
    /// Whether it is `Edge` or `Node`, and was last written before the graph was bound.
    pub(super) predates_graph: bool,
    /// The aggregate of the whole table under `None`, or those of passes with literal numbers.
    pub(super) aggregates: BTreeMap<Option<i128>, Aggregate>,
    pub(super) purpose: Purpose,
}

/// Why a table is there.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Purpose {
    Declared,
    /// `Edge` or `Node`, in a program that a `use` gives its graph.
    Given,
    /// The new rows of a `$replace`.
    Replacement,
    /// A part of a subquery, as are the rest. Their types are inferred.
    Helper,
    /// That of a `$list`, with whether each column after the list descends.
    List(Vec<bool>),
    /// Its last column numbers the rows that agree on the first `groups`, in order of the others.
    /// Those after the first `limit` may be left out.
    Ranking {
        groups: usize,
        descending: Vec<bool>,
        limit: Option<usize>,
    },
}

impl Purpose {
    pub fn is_inferred(&self) -> bool {
        matches!(self, Self::Helper | Self::List(_) | Self::Ranking { .. })
    }

    /// Whether the table serves one statement, and so starts each pass of a loop empty.
    pub fn is_temporary(&self) -> bool {
        !matches!(self, Self::Declared | Self::Given)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Column {
    pub name: Arc<str>,
    pub kind: Kind,
    pub range: Option<RangeInclusive<i64>>,
    /// Whether it is declared as a `decimal` with no scale or a `timestamp` with no zone, which its data settles.
    pub is_bare: bool,
}

impl Column {
    pub fn plain(name: &str, ty: Type) -> Self {
        Self { name: name.into(), kind: Kind::Plain(ty), range: None, is_bare: false }
    }
}

/// What a table holds when a program starts.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Contents {
    /// Nothing, unless it is a view of the graph.
    Unwritten,
    Empty,
    /// Rows that the engine keeps, no two of which agree on the first `key` columns.
    Stored {
        key: Option<usize>,
    },
}

/// Equal tables compile alike, wherever they were declared.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        (&self.spelling, &self.columns, self.multiset) == (&other.spelling, &other.columns, other.multiset)
            && (&self.contents, &self.aggregates) == (&other.contents, &other.aggregates)
            && (&self.stored_as, &self.savepoints) == (&other.stored_as, &other.savepoints)
    }
}

/// Its declaration, less the hints.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |(position, Column { name, kind, range, .. }): (usize, &Column)| match range {
            Some(range) => format!("{kind} {name}:{}..{}", range.start(), range.end()),
            None if self.pass == Some(position) => format!("{kind} {name}:iter"),
            None => format!("{kind} {name}"),
        };
        let columns: Vec<String> = self.columns.iter().enumerate().map(spell).collect();
        write!(f, "{}({}){}", self.name, columns.join(", "), if self.multiset { " multiset" } else { "" })
    }
}

impl Table {
    /// A set that nothing has written yet.
    pub(super) fn new(name: Arc<str>, columns: Vec<Column>, span: Span) -> Self {
        Self {
            stored_as: name.clone(),
            name,
            multiset: false,
            sort_by: None,
            columns,
            pass: None,
            span,
            spelling: String::new(),
            contents: Contents::Unwritten,
            savepoints: Vec::new(),
            predates_graph: false,
            aggregates: BTreeMap::new(),
            purpose: Purpose::Declared,
        }
    }

    /// No such table is a view of the graph, whatever its name.
    pub(super) fn serving(self, purpose: Purpose) -> Self {
        Self { purpose, contents: Contents::Empty, ..self }
    }

    /// A table for this head, whose types are still to be inferred.
    pub(super) fn helper(name: &str, head: &[ast::Expr], purpose: Purpose, span: &Span) -> Self {
        let columns =
            head.iter().map(|it| Column::plain(it.as_variable().unwrap_or("value"), Type::Int)).collect();
        let multiset = matches!(purpose, Purpose::Ranking { .. });
        Self { multiset, ..Self::new(name.into(), columns, span.clone()).serving(purpose) }
    }

    /// A stored multiset, for a result of MyriaL or of a collection query.
    pub fn bag(name: Arc<str>, names: &[String], types: &[Type], span: Span) -> Self {
        let columns = names.iter().zip(types).map(|(name, ty)| Column::plain(name, ty.clone())).collect();
        let table = Self {
            multiset: true,
            contents: Contents::Stored { key: None },
            ..Self::new(name, columns, span)
        };
        Self { spelling: table.to_string(), ..table }
    }

    /// Whether it has a `vertex` column of this name.
    pub fn has_vertices_in(&self, name: &str) -> bool {
        self.columns.iter().any(|column| *column.name == *name && matches!(column.kind, Kind::Vertex(_)))
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.to_string()).collect()
    }

    /// The column types that users see.
    pub fn types(&self) -> Vec<Type> {
        self.present(&self.no_rows()).schema.clone()
    }

    /// The rows of a table in the catalog, as they are stored.
    pub fn stored_rows(&self, graph: Option<&dyn BoundGraph>) -> Result<Plan> {
        Ok(self.first_rows(graph)?.unwrap_or_else(|| self.no_rows()))
    }

    /// Stored rows in the columns that users see.
    pub fn present(&self, stored: &Plan) -> Plan {
        if self.pass.is_none() && self.accumulator().is_none() {
            return stored.clone();
        }
        let mut stored_columns = stored.columns().into_iter();
        let pass = self.pass.zip(self.pass.and_then(|_| stored_columns.next()));
        let show = |column: &Column| {
            let parts = stored_columns.by_ref().take(column.kind.layout().len()).collect();
            Term { kind: column.kind.clone(), parts }.shown()
        };
        let mut shown: Vec<Expr> = self.row_columns().map(show).collect();
        if let Some((position, number)) = pass {
            shown.insert(position, number);
        }
        stored.map(shown)
    }

    /// What the table holds before a program writes it, or `None` if that is surely nothing.
    pub(super) fn first_rows(&self, graph: Option<&dyn BoundGraph>) -> Result<Option<Plan>> {
        Ok(match (&self.contents, graph) {
            (&Contents::Stored { key }, _) => {
                let scan = Op::Scan { name: self.stored_as.clone(), key };
                Some(Plan::leaf(scan, self.stored_layout(), self.stored_origin(&self.span)))
            }
            (_, Some(graph)) if self.is_view() => Some(graph_view::rows(self, graph)?),
            _ => None,
        })
    }

    /// Whether the table stands for part of the graph, when there is one.
    pub(super) fn is_view(&self) -> bool {
        self.contents == Contents::Unwritten && graph_view::VIEWS.contains(&&*self.name)
    }

    /// Whether the engine keeps rows for it.
    pub fn is_stored(&self) -> bool {
        matches!(self.contents, Contents::Stored { .. })
    }

    /// Whether it is `Edge(a, b)`, which is a graph's distinct pairs wherever its rows come from.
    pub fn is_edge_pairs(&self) -> bool {
        &*self.name == "Edge" && self.columns.len() == Op::WEIGHT_COLUMN && !self.multiset
    }

    /// The position of the first column that holds an accumulator.
    pub(super) fn accumulator(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.kind.simple().is_none())
    }

    /// How many leading columns are a key of the stored rows, if that is known.
    pub(super) fn key(&self) -> Option<usize> {
        self.reduction(self.aggregates.get(&None)).filter(|_| self.pass.is_none()).map(|merge| merge.keys)
    }

    pub(super) fn no_rows(&self) -> Plan {
        self.named(&Plan::union(self.stored_layout(), Vec::new()))
    }

    /// Given an item for each column, leaves out the `iter` column's.
    pub(super) fn without_pass<'a, T>(&self, items: &'a [T]) -> impl Iterator<Item = &'a T> + use<'a, T> {
        let pass = self.pass;
        items.iter().enumerate().filter(move |&(position, _)| Some(position) != pass).map(|(_, item)| item)
    }

    pub(super) fn row_columns(&self) -> impl Iterator<Item = &Column> {
        self.without_pass(&self.columns)
    }

    pub(super) fn row_layout(&self) -> Vec<Type> {
        self.row_columns().flat_map(|column| column.kind.layout()).collect()
    }

    pub(super) fn stored_layout(&self) -> Vec<Type> {
        self.pass.map(|_| Type::Int).into_iter().chain(self.row_layout()).collect()
    }

    /// The reduction for an aggregate, or else the removal of duplicates. `None` for a plain multiset.
    pub(super) fn reduction(&self, aggregate: Option<&Aggregate>) -> Option<Reduction> {
        let distinct = || (!self.multiset).then(|| Reduction::distinct(self.row_layout().len()));
        aggregate.map(Aggregate::reduction).or_else(distinct)
    }

    /// Refuses a table with an accumulator, and after it a column that nothing says how to fold.
    pub(super) fn require_folds(&self) -> Result<()> {
        let is_settled = self.aggregates.contains_key(&None) || self.purpose.is_inferred();
        let Some(first) = self.accumulator().filter(|_| !is_settled) else { return Ok(()) };
        let message =
            format!("a column follows the accumulator `{}`, and has no aggregate", self.columns[first].name);
        Err(refuse(
            &self.span,
            message,
            "give it one in a head, or move it to the left, where it is part of the key",
        ))
    }

    pub(super) fn require_same(&self, known: &Aggregate, other: &Aggregate, span: &Span) -> Result<()> {
        if known.reduction() == other.reduction() {
            return Ok(());
        }
        let column = self.row_columns().nth(known.keys).map_or("", |column| &column.name);
        let message =
            format!("`{}` already has a different aggregate: `${}` on `{column}`", self.name, known.name);
        Err(refuse(
            span,
            message,
            "use the same aggregate, and the same `$any`, in every head; or another table",
        ))
    }

    /// The origin of a node that has this table's [`row_layout`](Self::row_layout).
    pub(super) fn row_origin(&self, span: &Span) -> Origin {
        self.origin(span, self.row_columns())
    }

    /// The origin of a node that has this table's [`stored_layout`](Self::stored_layout).
    pub(super) fn stored_origin(&self, span: &Span) -> Origin {
        self.origin(span, self.pass.iter().map(|&pass| &self.columns[pass]).chain(self.row_columns()))
    }

    /// The origin of a node that has the columns that users see.
    pub(super) fn shown_origin(&self, span: &Span) -> Origin {
        Origin::new(self.name.clone(), Some(span.clone())).with_columns(self.names())
    }

    fn origin<'a>(&self, span: &Span, columns: impl Iterator<Item = &'a Column>) -> Origin {
        Origin::new(self.name.clone(), Some(span.clone()))
            .with_columns(columns.flat_map(|column| column.kind.part_names(&column.name)))
    }

    /// Attributes rows, with or without their pass number, to this table's declaration.
    pub(super) fn named(&self, rows: &Plan) -> Plan {
        let has_pass = rows.schema.len() > self.row_layout().len();
        let origin = if has_pass { self.stored_origin(&self.span) } else { self.row_origin(&self.span) };
        rows.with_origin(Some(origin))
    }

    /// The declared range of the first column, apart from a pass number.
    pub fn key_range(&self) -> Option<RangeInclusive<i64>> {
        self.columns.get(usize::from(self.pass == Some(0)))?.range.clone()
    }

    /// Wraps `rows` in a check of each declared range, but for the columns that `is_exempt` accepts.
    pub(super) fn check_ranges(
        &self,
        mut rows: Plan,
        is_exempt: impl Fn(usize, &RangeInclusive<i64>) -> bool,
    ) -> Plan {
        let mut next = rows.schema.len() - self.row_layout().len();
        for (position, column) in self.row_columns().enumerate() {
            next += column.kind.layout().len();
            let Some(range) = column.range.as_ref().filter(|range| !is_exempt(position, range)) else {
                continue;
            };
            let value = rows.column(next - 1).cast(&Type::Long, None);
            let [low, high] = [range.start(), range.end()].map(|&bound| Expr::Constant(Value::Long(bound)));
            let bounds = [[low, value.clone()], [value, high]]
                .map(|pair| Expr::condition(Function::LessOrEqual, pair));
            let (name, low, high) = (&column.name, range.start(), range.end());
            let message =
                format!("column `{name}` of `{}` has a value outside its range {low}..{high}", self.name);
            let check =
                Op::Check { condition: Expr::condition(Function::And, bounds), message: message.into() };
            rows = self.named(&Plan::new(check, vec![rows.clone()], rows.schema.clone()));
        }
        rows
    }
}
