//! The sparse product, by pulling.

use super::Cpu;
use crate::kernel::{Done, Edges, Offer, SpmvSteps, Vertices};
use crate::plan::Fold;

impl SpmvSteps for Cpu {
    fn spmv(&self, _: &Edges, _: Option<&Fold>, _: Option<&Vertices>) -> Offer<Done<Vertices>> {
        Ok(None)
    }
}
