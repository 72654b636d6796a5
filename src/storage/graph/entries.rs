//! The rows of a graph's table of edges, as a matrix for kernels.

use std::sync::Arc;

use rayon::prelude::*;

use super::derive::{profile_of, transposed_side};
use super::{Csr, Dictionary, Facts, Graph, Properties, RepeatedEdges, Side, Weights};
use crate::error::Result;
use crate::parallel::ROWS_PER_TASK;
use crate::storage::{Column, Workspace, large_vec};

/// Some rows of an [`EdgeTable`](super::EdgeTable), which become a matrix with no sort and no copy.
#[derive(Clone)]
pub(crate) struct Entries {
    ids: Arc<Dictionary>,
    csr: Csr,
    /// Those of the weights are not yet known.
    facts: Facts,
}

impl Graph {
    /// `csr` has some of the `rows` of this graph's table, and one at least for each of its `pairs`.
    pub fn entries(&self, csr: Csr, rows: u64, pairs: u64, is_undirected: bool) -> Entries {
        let entries = csr.neighbors.len() as u64;
        let facts = Facts {
            entries,
            symmetric: is_undirected,
            parallel_edges: entries > pairs,
            max_degree: entries.min(self.facts.max_degree + rows.saturating_sub(self.facts.entries)),
            ..self.facts
        };
        Entries { ids: self.ids.clone(), csr, facts }
    }
}

impl Entries {
    /// With a column of numbers as the weights. `None` if parallel edges would have to be sorted by them.
    pub fn weighed(&self, weights: &Column) -> Result<Option<Graph>> {
        if self.facts.parallel_edges {
            return Ok(None);
        }
        let weights = Weights::of(weights)?;
        let profile = profile_of(&weights, self.csr.neighbors.len())?;
        let facts = Facts { weight_range: profile.range(), whole_weights: profile.longs, ..self.facts };
        Ok(Some(self.matrix(weights, facts, Vec::new())))
    }

    /// With [`columns`](Graph::columns).
    pub fn with_columns(&self, columns: Vec<(Column, (f64, f64))>) -> Graph {
        let len = self.csr.neighbors.len();
        let mut numbers = large_vec(len);
        numbers.par_extend((0..len as i32).into_par_iter().with_min_len(ROWS_PER_TASK));
        let facts = Facts { weight_range: (0.0, len as f64), whole_weights: true, ..self.facts };
        self.matrix(Weights::I32(numbers.into()), facts, columns)
    }

    fn matrix(&self, weights: Weights, facts: Facts, columns: Vec<(Column, (f64, f64))>) -> Graph {
        let outgoing = Arc::new(Side::ready(self.csr.clone(), weights.clone()));
        let transposed =
            || transposed_side(self.csr.clone(), weights, None, Workspace::unbounded().into()).into();
        let incoming = if facts.symmetric { outgoing.clone() } else { transposed() };
        let (ids, repeats, properties) = (self.ids.clone(), RepeatedEdges::None, Properties::default());
        Graph { ids, facts, outgoing, incoming, repeats, properties, columns }
    }
}
