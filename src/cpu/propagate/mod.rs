//! The rounds of a propagation.
//!
//! All methods handle edges in short passes over a batch: find the rows, pick their entries, drop
//! the picks that cannot matter, and act on the rest. A pass has no branch that depends on the
//! graph, so its cache misses overlap. A filter or an unusual term is one more pass, on the few
//! picks that are left.

mod arrays;
mod coding;
mod components;
mod crew;
mod failures;
mod levels;
mod ordered;
mod parents;
mod picks;
mod team;
#[cfg(test)]
mod tests;
mod values;
mod way;

use super::Cpu;
use crate::attempt::Attempt;
use crate::kernel::propagate::{Job, Method, PropagateSteps, Propagation};

impl PropagateSteps for Cpu {
    fn start_propagation<'a>(&'a self, job: Job<'a>) -> Attempt<Box<dyn Propagation + 'a>> {
        Ok(match job.method {
            Method::Levels { ladder, direction } => {
                Box::new(levels::Levels::start(self, job, ladder.as_ref(), *direction)?)
            }
            Method::UnionFind => Box::new(components::Components::start(self, job)?),
            Method::Buckets(_) | Method::Frontier { .. } => Box::new(ordered::Ordered::start(self, job)?),
        })
    }
}
