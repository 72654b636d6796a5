//! Pieces of plans that several front ends make alike.

use std::sync::Arc;

use super::{Op, Origin, Plan};
use crate::storage::Type;

impl Origin {
    pub fn with_columns<N: AsRef<str>>(self, names: impl IntoIterator<Item = N>) -> Self {
        Self { columns: names.into_iter().map(|name| Arc::from(name.as_ref())).collect(), ..self }
    }
}

impl Op {
    /// What the columns of [`Op::Nodes`] or [`Op::Edges`] are called where no declaration names them.
    pub fn view_columns(&self) -> &'static [&'static str] {
        if *self == Self::Nodes { &["id"] } else { &["src", "dst", "weight"] }
    }
}

impl Plan {
    /// A node with no inputs: a scan, a view of the graph, or a variable of a loop or fixpoint.
    pub fn leaf(op: Op, schema: Vec<Type>, origin: Origin) -> Self {
        Self::new(op, Vec::new(), schema).with_origin(Some(origin))
    }
}
