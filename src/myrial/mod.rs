//! MyriaL, a language of queries and loops over bags: from text to a plan.
//!
//! `syntax` parses. `lower` checks each statement and gives its variable a plan. A variable is
//! only a name for a plan, so what no store, sink, dump or export reaches is never run.

mod builtin;
mod lower;
mod null;
mod syntax;
mod term;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use lower::Definitions;
pub(crate) use syntax::{is_myrial, is_unfinished};

use crate::error::{Result, Source, Span};
use crate::formats::{BoundGraph, ColumnFile, Delimited, ReadFiles};
use crate::plan::{Merges, NamedFunction, Op, Plan};
use crate::storage::{Column, Type};

/// A plan, and what is known of its result.
#[derive(Clone)]
pub(crate) struct Relation {
    pub plan: Plan,
    pub names: Vec<String>,
    /// Whether it is certain to have exactly one row.
    is_single: bool,
}

/// What earlier statements have defined.
#[derive(Clone, Default)]
pub(crate) struct Session {
    variables: HashMap<Arc<str>, Relation>,
    /// The variables that a cell was the last to assign: that cell, and their values before it.
    overwritten: HashMap<Arc<str>, (Arc<str>, Relation)>,
    definitions: Definitions,
    inputs: Inputs,
    /// Numbers the inputs, so that two readings of one name stay apart.
    inputs_named: usize,
}

/// By the name under which plans scan them.
pub(crate) type Inputs = HashMap<Arc<str>, Input>;

/// A relation from outside the program.
#[derive(Clone)]
pub(crate) struct Input {
    pub names: Vec<String>,
    pub types: Vec<Type>,
    pub content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Columns {
        /// One that could not be read is an error for a query that uses it.
        columns: Vec<Result<Column>>,
        /// Their length, if that is known without one of them.
        rows: Option<usize>,
        merges: Merges,
        files: ReadFiles,
    },
    Text(PathBuf, Delimited),
    Parquet(ColumnFile, ReadFiles),
}

/// Where `scan` looks, and where registered functions are found.
pub(crate) trait Catalog {
    fn find(&self, name: &str) -> Result<Option<Found<'_>>>;

    /// The names that [`find`](Self::find) knows, for a message.
    fn names(&self) -> Vec<String>;

    fn function(&self, name: &str) -> Option<NamedFunction>;
}

pub(crate) enum Found<'a> {
    Table(Input),
    Edges(&'a dyn BoundGraph),
    Nodes(&'a dyn BoundGraph),
}

/// A relation that a `store`, `dump`, `sink` or `export` needs computed.
pub(crate) struct Effect {
    pub action: Action,
    /// The stored name, or else the variable's.
    pub name: Arc<str>,
    pub span: Span,
    pub relation: Relation,
}

impl Effect {
    fn stores(&self, name: &str) -> bool {
        self.action == Action::Store && *self.name == *name
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum Action {
    Store,
    Dump,
    Sink,
    Export(PathBuf),
}

pub(crate) struct Compiled {
    /// In the program's order. Of several stores to one name, only the last is here.
    pub effects: Vec<Effect>,
    /// The inputs that the effects read.
    pub inputs: Inputs,
    /// The session after the program.
    pub session: Session,
}

/// A `cell` that runs again first restores the variables that it overwrote, unless other text has assigned
/// them since.
pub(crate) fn compile(
    source: Source,
    mut session: Session,
    cell: Option<&Arc<str>>,
    catalog: &dyn Catalog,
) -> Result<Compiled> {
    let own = session.overwritten.extract_if(|_, (writer, _)| Some(&*writer) == cell);
    session.variables.extend(own.map(|(name, (_, value))| (name, value)));
    let before = session.variables.clone();
    let (effects, mut session) = lower::lower(&syntax::parse(&Arc::new(source))?, session, catalog)?;
    for (name, value) in before {
        if session.variables.get(&name).is_none_or(|now| now.plan != value.plan) {
            session.overwritten.remove(&name);
            session.overwritten.extend(cell.map(|cell| (name, (cell.clone(), value))));
        }
    }
    let inputs = session.inputs_of(effects.iter().map(|effect| &effect.relation));
    let earlier = session.overwritten.values().map(|(_, value)| value);
    session.inputs = session.inputs_of(session.variables.values().chain(earlier));
    Ok(Compiled { effects, inputs, session })
}

impl Session {
    /// Forgets the variables that read the graph, since their types are that graph's.
    pub fn forget_graph(&mut self) {
        let reads_graph =
            |value: &Relation| reaches(&value.plan, |node| matches!(node.op, Op::Edges | Op::Nodes));
        self.variables.retain(|_, value| !reads_graph(value));
        self.overwritten.retain(|_, (_, value)| !reads_graph(value));
    }

    fn inputs_of<'a>(&self, relations: impl Iterator<Item = &'a Relation>) -> Inputs {
        let roots: Vec<Plan> = relations.map(|relation| relation.plan.clone()).collect();
        let input = |node: &Plan| match &node.op {
            Op::Scan { name, .. } => Some((name.clone(), self.inputs.get(name)?.clone())),
            _ => None,
        };
        Plan::post_order(&roots).iter().filter_map(input).collect()
    }
}

/// Whether `plan` or a node under it passes the test.
fn reaches(plan: &Plan, test: impl Fn(&Plan) -> bool) -> bool {
    Plan::post_order(std::slice::from_ref(plan)).iter().any(test)
}
