//! The rounds of a propagation.

use super::Cpu;
use crate::kernel::Offer;
use crate::kernel::propagate::{Job, PropagateSteps, Propagation};

impl PropagateSteps for Cpu {
    fn start_propagation<'a>(&'a self, _job: Job<'a>) -> Offer<Box<dyn Propagation + 'a>> {
        Ok(None)
    }
}
