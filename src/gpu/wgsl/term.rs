//! Prints what an edge contributes.

use super::{Kind, Operand, Printer, Shader, Words};
use crate::attempt::{Attempt, decline};
use crate::gpu::tables::column_operand;
use crate::kernel::{Edges, Presence, Vertices};
use crate::plan::{EdgeInput, EdgeTerm, Expr};
use crate::storage::{Dictionary, Type};

/// An edge term and the tables that it reads. `explain` has the term alone.
#[derive(Clone, Copy)]
pub(in crate::gpu) struct Term<'a> {
    pub term: &'a EdgeTerm,
    pub source: Option<&'a Vertices>,
    pub target: Option<&'a Vertices>,
    ids: Option<&'a Dictionary>,
}

impl<'a> Term<'a> {
    pub fn of(edges: &Edges<'a>) -> Self {
        Self { term: edges.term, source: edges.source, target: edges.target, ids: Some(&edges.graph.ids) }
    }

    pub fn without_data(term: &'a EdgeTerm) -> Self {
        Self { term, source: None, target: None, ids: None }
    }

    /// Whether every edge counts.
    pub fn is_total(&self) -> bool {
        self.term.filter.is_none() && self.presence_tests().is_empty()
    }

    /// The kind of the value, if there is one and it reads no state.
    pub fn value_kind(&self) -> Attempt<Option<Kind>> {
        let variables = |variable, ty: &Type| self.operand(variable, ty, None);
        self.term.value.as_ref().map(|value| Operand::kind_of(value, &variables)).transpose()
    }

    /// Adds `contribution(src, dst, edge)`, which gives a word, or `NOTHING` for an edge that does not count.
    /// A propagation's also takes the source's `state`. WGSL reserves the name `target`.
    pub fn print(&self, shader: &mut Shader, words: Words, has_state: bool) -> Attempt<()> {
        let variables = |variable, ty: &Type| self.operand(variable, ty, words.kind());
        let mut printer = Printer::new(shader, &variables, self.ids);
        printer.guard(&self.presence_tests(), self.term.filter.as_ref(), "NOTHING")?;
        printer.return_word(self.term.value.as_ref(), words)?;
        let state = if has_state { ", state: Item" } else { "" };
        printer.finish(&format!("contribution(src: u32, dst: u32, edge: u32{state}) -> Word"));
        Ok(())
    }

    /// Adds `name(src, dst, edge)`, which gives an expression of the term's inputs, apart from the state.
    pub fn print_part(&self, shader: &mut Shader, name: &str, part: &Expr, kind: Kind) -> Attempt<()> {
        let variables = |variable, ty: &Type| self.operand(variable, ty, None);
        let mut printer = Printer::new(shader, &variables, self.ids);
        let value = printer.print_as(part, kind)?;
        printer.line(&format!("return {value};"));
        printer.finish(&format!("{name}(src: u32, dst: u32, edge: u32) -> {kind}"));
        Ok(())
    }

    pub fn presence_tests(&self) -> Vec<String> {
        let test = |table: Option<_>, name| presence_test(name, table?, name);
        [test(self.source, "src"), test(self.target, "dst")].into_iter().flatten().collect()
    }

    fn operand(&self, variable: usize, ty: &Type, state: Option<Kind>) -> Attempt<Operand> {
        let column = |table: Option<&Vertices>, end: &str, column: usize| match table {
            Some(table) => column_operand(end, table, column, end),
            None => Ok(Operand::Code(format!("{end}_{column}({end})"), Kind::of(ty).unwrap_or(Kind::Vertex))),
        };
        match self.term.inputs[variable] {
            EdgeInput::State => Ok(Operand::Code("state".into(), state.map_or_else(|| Kind::of(ty), Ok)?)),
            EdgeInput::Weight if *ty == Type::Double => {
                Ok(Operand::Code("double_weight(edge)".into(), Kind::Double))
            }
            EdgeInput::Weight => {
                Kind::of(ty).map(|kind| Operand::Code(format!("{kind}(weight(edge))"), kind))
            }
            EdgeInput::Column(_) | EdgeInput::Carried(_) => {
                decline("shaders read only the weight of an edge")
            }
            EdgeInput::SourceId => Ok(Operand::Code("src".into(), Kind::Vertex)),
            EdgeInput::TargetId => Ok(Operand::Code("dst".into(), Kind::Vertex)),
            EdgeInput::Source(index) => column(self.source, "src", index),
            EdgeInput::Target(index) => column(self.target, "dst", index),
        }
    }
}

/// Code for whether the table bound as `name` has a row for `vertex`, unless it has all.
pub(in crate::gpu) fn presence_test(name: &str, table: &Vertices, vertex: &str) -> Option<String> {
    matches!(table.present, Presence::Marked(_))
        .then(|| format!("has_bit({name}_present({vertex} / 32u), {vertex})"))
}
