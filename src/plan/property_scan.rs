//! Scans of a graph's edges or vertices with some of their properties. The engine supplies their rows.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Op, Origin, Plan};
use crate::storage::Type;

/// How the name of such a scan starts. No table can have it.
const PREFIX: &str = "properties ";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PropertyScan {
    pub rows: GraphRows,
    /// What each column holds, and the name of its logical type.
    columns: Vec<(GraphColumn, String)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum GraphRows {
    Vertices,
    /// The edges that differ in some column of the scan.
    DistinctEdges,
    /// A row for each of the input's, less those that the user has said to merge.
    EveryEdge,
    /// Whichever of the two is at hand, for a reader that repeats cannot mislead.
    AnyEdges,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum GraphColumn {
    /// A vertex, or in turn the source and the target of an edge. These come first.
    Id,
    Weight,
    /// By its exact name.
    Property(String),
    /// The row's number, a long, which tells equal rows apart.
    Position,
}

impl PropertyScan {
    pub fn new(rows: GraphRows, columns: impl IntoIterator<Item = (GraphColumn, Type)>) -> Self {
        Self { rows, columns: columns.into_iter().map(|(column, ty)| (column, ty.to_string())).collect() }
    }

    /// The scan that `plan` is, if it is one.
    pub fn of(plan: &Plan) -> Option<Self> {
        let Op::Scan { name, .. } = &plan.op else { return None };
        serde_json::from_str(name.strip_prefix(PREFIX)?).ok()
    }

    /// Every type that a program can declare, or that a property has, reads back from its name.
    pub fn columns(&self) -> impl Iterator<Item = (&GraphColumn, Type)> {
        self.columns.iter().filter_map(|(column, ty)| Some((column, ty.parse().ok()?)))
    }

    pub fn plan(&self, origin: Origin) -> Plan {
        let schema = Vec::from_iter(self.columns().map(|(_, ty)| ty));
        let is_numbered = self.columns.iter().any(|(column, _)| *column == GraphColumn::Position);
        let key = match self.rows {
            GraphRows::Vertices => Some(1),
            rows => (rows == GraphRows::DistinctEdges || is_numbered).then_some(schema.len()),
        };
        let name = format!("{PREFIX}{}", serde_json::json!(self)).into();
        Plan::leaf(Op::Scan { name, key }, schema, origin)
    }
}

impl fmt::Display for GraphRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vertices => "the graph's vertices",
            Self::DistinctEdges => "the graph's distinct edges",
            Self::EveryEdge | Self::AnyEdges => "the graph's edges",
        })
    }
}
