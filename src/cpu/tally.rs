//! Counting label votes.

use super::Cpu;
use crate::kernel::{Offer, Tallied, TallySteps, Vertices};
use crate::plan::Tally;
use crate::storage::Graph;

impl TallySteps for Cpu {
    fn tally(&self, _: &[Graph], _: &Vertices, _: &Tally) -> Offer<Tallied> {
        Ok(None)
    }
}
