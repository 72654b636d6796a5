//! One worker's rows of a matrix.

use crate::error::Result;
use crate::storage::{Bitmap, Deferred, Facts, Graph};

/// The edges out of, and into, a worker's own vertices.
#[derive(Clone)]
pub(super) struct Shard {
    /// Of the whole matrix.
    pub facts: Facts,
    pub outgoing: OwnRows,
    /// Reversed, so that these too are rows of the worker's own vertices.
    pub incoming: OwnRows,
}

#[derive(Clone)]
pub(super) struct OwnRows {
    /// An ordinary graph over all vertices, in which other workers' rows are empty.
    pub graph: Graph,
    /// The vertices whose rows are not empty.
    pub filled: Deferred<Bitmap>,
}

impl From<Graph> for OwnRows {
    fn from(graph: Graph) -> Self {
        let csr = graph.outgoing.csr.clone();
        let filled = Deferred::new(move || {
            let rows = &csr.get()?.rows;
            let filled = (0..rows.len() as u32).filter(|&row| !rows.range(row as usize).is_empty());
            Ok(Bitmap::of(rows.len(), filled))
        });
        Self { graph, filled }
    }
}

impl Shard {
    pub fn transposed(self) -> Self {
        Self { facts: self.facts, outgoing: self.incoming, incoming: self.outgoing }
    }

    /// The distinct pairs. With parallel edges, the count of entries becomes an upper bound.
    pub fn without_weights(&self) -> Result<Self> {
        let strip =
            |rows: &OwnRows| rows.graph.without_weights().map(|graph| OwnRows { graph, ..rows.clone() });
        let outgoing = strip(&self.outgoing)?;
        let incoming = if self.facts.symmetric { outgoing.clone() } else { strip(&self.incoming)? };
        let facts =
            Facts { weight_range: (1.0, 1.0), whole_weights: true, parallel_edges: false, ..self.facts };
        Ok(Self { facts, outgoing, incoming })
    }

    /// Both sides as one graph with the facts of the whole, for a kernel that knows it has a part.
    pub fn both_sides(&self) -> Graph {
        let (outgoing, incoming) = (&self.outgoing.graph, self.incoming.graph.outgoing.clone());
        Graph { facts: self.facts.clone(), incoming, ..outgoing.clone() }
    }
}
