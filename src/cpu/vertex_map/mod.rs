//! Maps, folds and merges of vertex tables.

use super::Cpu;
use crate::kernel::{Offer, VertexMap, VertexSteps, Vertices};
use crate::plan::Fold;
use crate::storage::Value;

impl VertexSteps for Cpu {
    fn vertex_map(&self, _: &VertexMap) -> Offer<Vertices> {
        Ok(None)
    }

    fn vertex_fold(&self, _: &VertexMap, _: &[Fold]) -> Offer<Option<Vec<Value>>> {
        Ok(None)
    }

    fn vertex_merge(&self, _: &Vertices, _: &Vertices, _: &[Fold]) -> Offer<Vertices> {
        Ok(None)
    }
}
