//! Pieces of plans that several front ends make alike.

use std::sync::Arc;

use super::{Accumulation, Expr, Function, Op, Origin, Plan, Select, Step};
use crate::error::Span;
use crate::storage::Type;

impl Origin {
    pub fn with_columns<N: AsRef<str>>(self, names: impl IntoIterator<Item = N>) -> Self {
        Self { columns: names.into_iter().map(|name| Arc::from(name.as_ref())).collect(), ..self }
    }
}

impl Expr {
    /// The type that all of one or more values widen to, if there is one.
    pub fn widest(values: &[Self]) -> Option<Type> {
        values.iter().try_fold(values.first()?.ty(), |ty, value| ty.widest(&value.ty()))
    }

    /// A call whose arguments and result all have the [`widest`](Self::widest) type of the arguments.
    pub fn widening(function: Function, arguments: &[Self], span: &Span) -> Self {
        let ty = Self::widest(arguments).unwrap_or_else(|| arguments[0].ty());
        let arguments = arguments.iter().map(|argument| argument.clone().cast(&ty, None)).collect();
        Self::call(function, arguments, ty, Some(span.clone()))
    }
}

impl Op {
    /// What the columns of [`Op::Nodes`] or [`Op::Edges`] are called where no declaration names them.
    pub fn view_columns(&self) -> &'static [&'static str] {
        if *self == Self::Nodes { &["id"] } else { &["src", "dst", "weight"] }
    }
}

impl Plan {
    /// The origin for a step on the way to this node: the same table and rule, without the names of its columns.
    pub fn origin_of_step(&self) -> Option<Origin> {
        self.origin.as_ref().map(|origin| Origin::new(origin.table.clone(), origin.span.clone()))
    }

    /// A node with no inputs: a scan, a view of the graph, or a variable of a loop or fixpoint.
    pub fn leaf(op: Op, schema: Vec<Type>, origin: Origin) -> Self {
        Self::new(op, Vec::new(), schema).with_origin(Some(origin))
    }

    /// The keys of these rows, and then the state that `machine` reaches.
    pub fn accumulate(&self, machine: Accumulation) -> Self {
        let keys = self.schema[..machine.keys].iter().cloned();
        let schema = keys.chain(machine.initial.iter().map(Expr::ty)).collect();
        Self::new(Op::Accumulate(machine), vec![self.clone()], schema)
    }

    /// The rows that are also in `set`, which has the same columns and no repeats.
    pub fn semi_join(&self, set: &Self) -> Self {
        let mut both = Select::identity(&self.schema);
        both.atoms.push(both.atoms[0].clone());
        Self::select(both, vec![self.clone(), set.clone()])
    }
}

impl Select {
    /// For each negated input, the place of its step and the variable that each column is matched with.
    pub fn negations(&self) -> impl Iterator<Item = (usize, &[Option<usize>])> {
        self.steps.iter().enumerate().filter_map(|(place, step)| match step {
            Step::Absent(terms) => Some((place, &terms[..])),
            _ => None,
        })
    }

    /// For each input, joined or negated, the variable that each column is matched with.
    pub fn input_variables(&self) -> impl Iterator<Item = Vec<Option<usize>>> {
        let joined = self.atoms.iter().map(|atom| atom.iter().copied().map(Some).collect());
        joined.chain(self.negations().map(|(_, terms)| terms.to_vec()))
    }
}
