//! A plan as this engine would run it.

use super::{Compiled, Engine};
use crate::error::Result;
use crate::kernel::propagate;
use crate::optimize::{self, Format};
use crate::plan::{Kernel, Op, Plan};

impl Engine {
    /// The plan of a program, with the kernel, method and back end of each step.
    pub fn explain(&self, compiled: &Compiled, format: Format) -> Result<String> {
        let roots: Vec<_> =
            compiled.plans.roots().map(|(name, plan)| (name.to_string(), plan.clone())).collect();
        let facts = self.matrix().map(|graph| &graph.facts);
        self.on_workers(|| Ok(optimize::explain(&roots, facts, &|plan| self.placement(plan), format)))
    }

    fn placement(&self, plan: &Plan) -> String {
        let Op::Kernel(kernel) = &plan.op else { return String::new() };
        let method = match (kernel, self.matrix()) {
            (Kernel::Propagate(kernel), Some(graph)) => propagate::method(kernel, &graph.facts).name(),
            (Kernel::Propagate(_), None) => "chosen once the edges are known",
            (Kernel::Spmv(_), _) => "pull",
            (Kernel::Tally(_), _) => "tally",
            (Kernel::Intersect(_), _) => "sorted rows and bitmaps",
            (Kernel::Closure(_), _) => "bitmap rows",
        };
        format!("method: {method}; back end: cpu")
    }
}
