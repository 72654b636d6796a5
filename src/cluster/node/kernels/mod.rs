//! The kernels, over a matrix of which each worker has the rows of its own vertices.
//!
//! Every function here declines on all workers alike. A kernel with no form here runs its fallback.

mod blocks;
mod closure;
mod components;
mod exchange;
mod intersect;
mod matrix;
mod operands;
mod product;
mod propagate;
mod topological;

pub(super) use self::matrix::Built;
use super::Node;
use crate::attempt::{Attempt, decline, require};
use crate::exec::{Context, Relation};
use crate::kernel::Ran;
use crate::plan::{Kernel, Plan};

impl Node<'_> {
    pub(super) fn run_kernel(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        kernel: &Kernel,
    ) -> Attempt<Ran<Relation>> {
        match kernel {
            Kernel::Closure(closure) => return self.closure(context, plan, closure),
            Kernel::Topological(solve) if solve.origins.is_empty() => return self.topological(context, plan),
            _ => {}
        }
        let has_vertices = self.graph.is_some_and(|graph| graph.owned().numbers.counts[0] > 0);
        require(has_vertices, "the workers hold no graph")?;
        match kernel {
            Kernel::Spmv(product) => self.product(context, plan, kernel, &product.term),
            Kernel::Propagate(rule) => self.propagate(context, plan, kernel, rule),
            Kernel::Intersect(pattern) => self.intersect(context, plan, pattern),
            _ => decline("this kernel has no partitioned form"),
        }
    }
}
