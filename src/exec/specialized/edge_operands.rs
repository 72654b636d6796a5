//! The operands that `propagate` and `spmv` have in common.

use std::sync::Arc;

use super::vertex_table::{VertexTable, evaluate_over};
use super::{matrix, unless_it_fails};
use crate::error::Result;
use crate::exec::Executor;
use crate::kernel::{Edges, Vertices};
use crate::plan::{EdgeInput, EdgeTerm, Expr, Function, Plan};
use crate::storage::{Column, Graph, Type};

pub(super) struct EdgeOperands {
    pub graph: Graph,
    /// At the source and at the target.
    ends: [Option<Vertices>; 2],
    pub term: EdgeTerm,
}

impl EdgeOperands {
    /// Evaluates inputs 1 to 3 of a kernel node, and binds its term's parameters.
    pub fn of(
        executor: &mut Executor,
        plan: &Plan,
        term: &EdgeTerm,
        counts_repeats: bool,
    ) -> Result<Option<Self>> {
        let matrix = if counts_repeats { matrix::of } else { matrix::with_any_repeats };
        let Some(graph) = matrix(executor, &plan.inputs[1])? else { return Ok(None) };
        let mut ends = [None, None];
        for (end, table) in
            ends.iter_mut().zip(&plan.inputs[2..]).filter(|(_, table)| !table.schema.is_empty())
        {
            *end = end_table(executor, table, &graph)?;
            if end.is_none() {
                return Ok(None);
            }
        }
        let bind = |expr: &Option<Expr>| expr.as_ref().map(|expr| executor.bind(expr)).transpose();
        let term =
            EdgeTerm { inputs: term.inputs.clone(), filter: bind(&term.filter)?, value: bind(&term.value)? };
        let operands = Self { graph, ends, term };
        let text = operands.term.value.as_ref().filter(|value| value.ty() == Type::String);
        Ok(text.map_or(Ok(true), |text| operands.is_an_id(text))?.then_some(operands))
    }

    /// Whether some text is the id of a vertex, as only those have ranks to fold.
    fn is_an_id(&self, text: &Expr) -> Result<bool> {
        if let Some((Function::Least | Function::Greatest, texts)) = text.as_call() {
            return texts.iter().try_fold(true, |all, text| Ok(all && self.is_an_id(text)?));
        }
        let (table, column) = match text.as_variable().map(|variable| &self.term.inputs[variable]) {
            Some(EdgeInput::State | EdgeInput::SourceId | EdgeInput::TargetId) => return Ok(true),
            Some(&EdgeInput::Source(column)) => (&self.ends[0], column),
            Some(&EdgeInput::Target(column)) => (&self.ends[1], column),
            Some(EdgeInput::Weight) | None => return Ok(false),
        };
        let values = table.as_ref().map(|table| table.columns[column].slice(0..0)).transpose()?;
        Ok(matches!(values, Some(Column::Coded(names)) if Arc::ptr_eq(&names.dictionary, &self.graph.ids)))
    }

    pub fn edges(&self) -> Edges<'_> {
        Edges {
            graph: &self.graph,
            source: self.ends[0].as_ref(),
            target: self.ends[1].as_ref(),
            term: &self.term,
        }
    }
}

/// The table at one end of the edges. What was hoisted into it may fail for a vertex that no
/// edge reaches, but a failure of the tables that it reads is the program's.
pub(super) fn end_table(executor: &mut Executor, plan: &Plan, graph: &Graph) -> Result<Option<Vertices>> {
    for input in if plan.as_select().is_some() { &plan.inputs[..] } else { std::slice::from_ref(plan) } {
        executor.evaluate(input)?;
    }
    let Some(rows) = unless_it_fails(evaluate_over(executor, plan, &graph.ids))? else { return Ok(None) };
    Ok(VertexTable::of(&rows, &graph.ids)?.map(|table| table.known))
}
