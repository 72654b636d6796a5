//! The rule language, a dialect of SociaLite: from text to a plan.
//!
//! `syntax` parses, `resolve` declares tables and cuts the rules into blocks, `carry` finds the variables that
//! may pass a null on, `subquery` rewrites the aggregates in bodies as rules, `check` types each body as one
//! join, and `lower` stratifies the blocks and connects the joins.

mod aggregate;
mod carry;
mod check;
mod graph_view;
mod interface;
mod kind;
mod lower;
mod parameter;
mod program;
mod resolve;
mod savepoint;
mod settle;
mod subquery;
mod syntax;
mod table;
mod term;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use check::is_built_in;
pub(crate) use graph_view::VIEWS;
pub use interface::{Declaration, Parameter, Synopsis};
pub(crate) use parameter::{Argument, Arguments, OF_GRAPH, Parameters};
pub(crate) use savepoint::Cell;
pub use syntax::Outline;
pub(crate) use syntax::{idle_assignments, is_unfinished, mentions, outline, words};
pub(crate) use table::Table;

use crate::error::{Result, Source};
use crate::formats::BoundGraph;
use crate::plan::{NamedFunction, Plan};
use crate::storage::{Batch, Type};

/// The tables that earlier programs left, by name.
pub(crate) type Catalog = BTreeMap<Arc<str>, Table>;

/// Reads the inputs of a table that has a bare column, and gives the types of each.
pub(crate) type InputTypes<'a> = &'a dyn Fn(&Table) -> Result<Vec<Vec<Type>>>;

/// All that a program is compiled against.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    pub catalog: &'a Catalog,
    pub graph: Option<&'a dyn BoundGraph>,
    /// A parameter with no default takes its type from here.
    pub arguments: &'a Arguments,
    pub functions: &'a HashMap<Arc<str>, NamedFunction>,
    /// The text of the bundled program that `use` names.
    pub bundled: fn(&str) -> Option<&'static str>,
    /// Tables that receive rows from outside before any rule runs, and whether each becomes a multiset.
    pub loads: &'a [(Arc<str>, bool)],
    pub input_types: InputTypes<'a>,
    /// Whether the program starts from no declarations. A table that it declares and never
    /// writes then reads the catalog's table of that name.
    pub fresh_scope: bool,
    pub cell: Option<&'a Cell>,
}

/// A program as plans. Any subset of them may be run.
#[derive(Default)]
pub(crate) struct Compiled {
    /// Each table that the program declared or changed, as it stands at the end.
    pub tables: Vec<Outcome>,
    /// Tables of the catalog that the program dropped or replaced. Remove them before adding `tables`.
    pub dropped: Vec<Arc<str>>,
    pub queries: Vec<Query>,
    /// The plans of `error`, `note` and the checks on the graph, which run first. Their rows are notes to
    /// show.
    pub checks: Vec<Plan>,
    /// The table of the last rule or `use`.
    pub last: Option<Arc<str>>,
    pub loads: Vec<Load>,
    pub parameters: Parameters,
    /// The rows of long runs of facts, each with the name under which the plans scan them.
    pub facts: Vec<(Arc<str>, Batch)>,
    /// Each name that was looked up in the catalog, and what was found. The plans stay valid while these do.
    pub catalog_reads: BTreeMap<Arc<str>, Option<Table>>,
    /// What the user should know each time it runs.
    pub notes: Vec<String>,
    /// The files that the plans depend on, beside the program's own text.
    pub used_files: Vec<PathBuf>,
}

impl Compiled {
    /// The rows that the engine is to keep: those of each written table, and of its savepoints.
    pub fn kept(&self) -> impl Iterator<Item = (&Table, &Plan)> {
        self.tables.iter().flat_map(|Outcome { table, rows, savepoints }| {
            rows.iter()
                .map(move |rows| (table, rows))
                .chain(savepoints.iter().map(|(table, rows)| (table, rows)))
        })
    }

    /// Every plan: those that are [`kept`](Self::kept), the queries, and then the checks.
    pub fn plans_mut(&mut self) -> impl Iterator<Item = &mut Plan> {
        let kept = self.tables.iter_mut().flat_map(|Outcome { rows, savepoints, .. }| {
            rows.iter_mut().chain(savepoints.iter_mut().map(|(_, rows)| rows))
        });
        kept.chain(self.queries.iter_mut().map(|query| &mut query.rows)).chain(&mut self.checks)
    }
}

/// A table after a program.
pub(crate) struct Outcome {
    pub table: Table,
    /// The rows to store under the table's name, or `None` if the program did not write it.
    pub rows: Option<Plan>,
    /// Its new or changed savepoints, and their rows.
    pub savepoints: Vec<(Table, Plan)>,
}

/// The answer to a `?-`, in the columns that users see.
pub(crate) struct Query {
    pub table: Table,
    pub rows: Plan,
}

/// Rows that the plans expect, in the table's [`Table::names`] and [`Table::types`].
/// They must be distinct unless the table is a multiset.
pub(crate) struct Load {
    pub table: Table,
    /// The name under which the plans scan them.
    pub scan: Arc<str>,
}

/// Compiles a program. An empty one with `loads` adds rows to tables of the catalog.
pub(crate) fn compile(source: Source, environment: Environment) -> Result<Compiled> {
    let mut program = resolve::resolve(source, environment)?;
    carry::mark(&mut program.items, &program.tables);
    subquery::expand(&mut program, environment)?;
    lower::lower(program, environment)
}
