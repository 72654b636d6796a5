//! The rounds of a propagation.
//!
//! All methods handle edges in short passes over a batch: find the rows, expand them to edges, drop the edges
//! that cannot matter, and relax the rest. A pass has no branch that depends on the graph, so its cache
//! misses overlap. A filter or an unusual term is one more pass, on the few edges that are left.

mod arrays;
mod carry;
mod codec;
mod components;
mod expand;
mod failures;
mod frontier;
mod levels;
mod local;
mod ordered;
mod parents;
mod spin_pool;
#[cfg(test)]
mod tests;
mod values;
mod view;

#[cfg(feature = "cluster")]
pub(crate) use self::components::Groups;
use super::Cpu;
use crate::attempt::Attempt;
use crate::kernel::propagate::{Job, Method, PropagateSteps, Propagation};

impl PropagateSteps for Cpu {
    fn start_propagation<'a>(&'a self, job: Job<'a>) -> Attempt<Box<dyn Propagation + 'a>> {
        Ok(match job.method {
            Method::Levels(depths) => Box::new(levels::Levels::start(self, job, depths.as_ref())?),
            Method::UnionFind => Box::new(components::Components::start(self, job)?),
            Method::Buckets(_) | Method::Frontier { .. } => Box::new(ordered::Ordered::start(self, job)?),
        })
    }
}
