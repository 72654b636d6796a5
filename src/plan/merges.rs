//! What plans know of the rows that a graph's input repeated, and its matrix merged.

use std::collections::BTreeSet;

use super::{Expr, Op, Origin, Plan};
use crate::storage::{Type, Value};

/// The columns of a relation that hold weights of such a graph. A sum of them would be too small.
pub(crate) type Merges = BTreeSet<usize>;

/// How the name of a scan of the repeats starts. No table can have it.
const REPEATED_EDGES: &str = "repeated edges";

impl Plan {
    /// Every row of the graph's input: its edges, and then their repeats, which the engine supplies.
    ///
    /// `schema` has the source, the target and the weight. A fourth column, a long, tells equal rows apart.
    pub fn edges_with_repeats(schema: Vec<Type>, origin: Origin) -> Self {
        let mut edges = Self::leaf(Op::Edges, schema[..=Op::WEIGHT_COLUMN].to_vec(), origin.clone());
        if schema.len() > edges.schema.len() {
            edges = edges.map([edges.columns(), vec![Expr::Constant(Value::Long(0))]].concat());
        }
        let types: Vec<String> = schema.iter().map(Type::to_string).collect();
        let name = format!("{REPEATED_EDGES} as {}", types.join(" ")).into();
        let repeats = Self::leaf(Op::Scan { name, key: None }, schema.clone(), origin.clone());
        Self::union(schema, vec![edges, repeats]).with_origin(Some(origin))
    }

    /// The edges and the scan of their repeats, if this is [`edges_with_repeats`](Self::edges_with_repeats).
    pub fn as_edges_with_repeats(&self) -> Option<&[Self; 2]> {
        let parts: &[Self; 2] = self.branches().try_into().ok()?;
        parts[1].scans_repeated_edges().then_some(parts)
    }

    pub fn scans_repeated_edges(&self) -> bool {
        matches!(&self.op, Op::Scan { name, .. } if name.starts_with(REPEATED_EDGES))
    }
}
