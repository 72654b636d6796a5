//! The edges at a vertex, with their weights.

use crate::error::Result;
use crate::storage::{Csr, Side, Weights};

pub(super) struct Edges<'a> {
    pub csr: &'a Csr,
    weights: &'a Weights,
}

impl<'a> Edges<'a> {
    pub fn of(side: &'a Side, weighted: bool) -> Result<Self> {
        Ok(Self {
            csr: side.csr.get()?,
            weights: if weighted { side.weights.get()? } else { &Weights::Unit },
        })
    }

    /// Each neighbour of `vertex`, with the edge's weight.
    pub fn at(&self, vertex: usize) -> impl Iterator<Item = (usize, f64)> {
        let edge = |entry| (self.csr.neighbors[entry] as usize, self.weights.get_f64(entry));
        self.csr.rows.range(vertex).map(edge)
    }
}
