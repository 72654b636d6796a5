//! A kernel node's operands, evaluated and found by their roles.

use std::sync::Arc;

use super::demand::Wanted;
use crate::attempt::{Attempt, require, speculate};
use crate::error::Result;
use crate::exec::vertex::VertexTable;
use crate::exec::{Context, Environment, Relation};
use crate::kernel::propagate::Exchange;
use crate::kernel::{Edges, Vertices};
use crate::limits::Limits;
use crate::plan::{EdgeInput, EdgeTerm, Expr, Function, Plan, Role};
use crate::storage::{Column, Dictionary, Graph, Type};

pub(crate) struct Operands<'a> {
    /// At least one, all over the same dictionary.
    pub matrices: Vec<Graph>,
    pub tables: Vec<(Role, Relation)>,
    /// What is read of the result, if not all.
    pub wanted: Option<Wanted>,
    /// Of the result.
    pub schema: &'a [Type],
    pub environment: &'a Environment,
    pub limits: &'a Limits,
    /// The other workers, if the matrices are only this one's rows and a search has to cross them.
    pub exchange: Option<&'a dyn Exchange>,
}

/// Evaluates a table, and brings it to where the kernel needs it.
type Fetch<'f> = dyn FnMut(&mut dyn Context, Role, &Plan) -> Attempt<Relation> + 'f;

/// What `propagate` and `spmv` read along each edge.
pub(super) struct EdgeOperands<'a> {
    graph: &'a Graph,
    /// At the source and at the target.
    ends: [Option<Vertices>; 2],
    /// With its parameters bound.
    pub term: EdgeTerm,
}

impl<'a> Operands<'a> {
    /// Fetches the tables of the kernel node `plan`.
    pub fn bind<'c: 'a>(
        context: &mut dyn Context<'c>,
        plan: &'a Plan,
        matrices: Vec<Graph>,
        fetch: &mut Fetch,
    ) -> Attempt<Self> {
        let mut tables = Vec::new();
        for (role, table) in plan.operands().filter(|(role, _)| *role != Role::Matrix && !role.is_demand()) {
            // What was hoisted into an end's table may fail for a vertex that no edge reaches, but
            // a failure of the tables that it reads is the program's.
            let rows = if role != Role::Seeds && table.as_select().is_some() {
                context.evaluate_all(&table.inputs)?;
                speculate(fetch(context, role, table))?
            } else {
                fetch(context, role, table)?
            };
            tables.push((role, rows));
        }
        let wanted =
            if context.peers().is_none() { Wanted::of(context, plan, &matrices[0].ids)? } else { None };
        let (environment, limits) = (context.environment(), context.limits());
        Ok(Self { matrices, tables, wanted, schema: &plan.schema, environment, limits, exchange: None })
    }

    pub(super) fn ids(&self) -> &Arc<Dictionary> {
        &self.matrices[0].ids
    }

    pub fn table(&self, role: Role) -> Option<&Relation> {
        self.tables.iter().find(|(own, _)| *own == role).map(|(_, rows)| rows)
    }

    pub(super) fn arrays(&self, role: Role) -> Attempt<Option<VertexTable>> {
        self.table(role).map(|rows| VertexTable::of(rows, self.ids())).transpose()
    }

    pub(super) fn along_edges(&self, term: &EdgeTerm) -> Attempt<EdgeOperands<'_>> {
        let end = |role| self.arrays(role).map(|table| table.map(|table| table.known));
        let bind = |expr: &Option<Expr>| expr.as_ref().map(|expr| self.environment.bind(expr)).transpose();
        let term =
            EdgeTerm { inputs: term.inputs.clone(), filter: bind(&term.filter)?, value: bind(&term.value)? };
        let edges =
            EdgeOperands { graph: &self.matrices[0], ends: [end(Role::Sources)?, end(Role::Targets)?], term };
        if let Some(text) = edges.term.value.as_ref().filter(|value| value.ty() == Type::String) {
            require(edges.is_an_id(text)?, "the value is text that is not a vertex id")?;
        }
        Ok(edges)
    }
}

impl EdgeOperands<'_> {
    /// Whether some text is the id of a vertex, as only those have ranks to fold.
    fn is_an_id(&self, text: &Expr) -> Result<bool> {
        if let Some((Function::Least | Function::Greatest, texts)) = text.as_call() {
            return texts.iter().try_fold(true, |all, text| Ok(all && self.is_an_id(text)?));
        }
        let (table, column) = match text.as_variable().map(|variable| &self.term.inputs[variable]) {
            Some(EdgeInput::State | EdgeInput::SourceId | EdgeInput::TargetId) => return Ok(true),
            Some(&EdgeInput::Source(column)) => (&self.ends[0], column),
            Some(&EdgeInput::Target(column)) => (&self.ends[1], column),
            Some(EdgeInput::Weight | EdgeInput::Column(_) | EdgeInput::Carried(_)) | None => {
                return Ok(false);
            }
        };
        let values = table.as_ref().map(|table| table.columns[column].slice(0..0)).transpose()?;
        Ok(
            matches!(values, Some(Column::Dictionary(names)) if Arc::ptr_eq(&names.dictionary, &self.graph.ids)),
        )
    }

    pub fn edges(&self) -> Edges<'_> {
        let [source, target] = self.ends.each_ref().map(Option::as_ref);
        Edges { graph: self.graph, source, target, term: &self.term }
    }
}
