//! A plan as this engine would run it.

use super::{Compiled, Engine};
use crate::error::Result;
use crate::kernel::propagate;
use crate::optimize::{self, Format};
use crate::plan::{Kernel, Op, Plan};

impl Engine {
    /// The plan of a program, with the kernel, method and back end of each step.
    pub fn explain(&self, compiled: &Compiled, format: Format) -> Result<String> {
        self.describe(compiled, format, false)
    }

    /// The same, with the WGSL of each kernel that may run on a GPU.
    pub fn explain_with_wgsl(&self, compiled: &Compiled, format: Format) -> Result<String> {
        self.describe(compiled, format, true)
    }

    fn describe(&self, compiled: &Compiled, format: Format, with_wgsl: bool) -> Result<String> {
        let roots: Vec<_> =
            compiled.plans.roots().map(|(name, plan)| (name.to_string(), plan.clone())).collect();
        let facts = self.matrix().map(|graph| &graph.facts);
        self.on_workers(|| {
            let placement = |plan: &Plan| self.placement(plan, with_wgsl);
            #[cfg(feature = "cluster")]
            if let Some(cluster) = &self.hardware.cluster {
                let stages = cluster.describe_stages(roots.iter().map(|(_, plan)| plan));
                let placement =
                    |plan: &Plan| format!("{}\n{}", stages[plan], placement(plan)).trim_end().into();
                return Ok(optimize::explain(&roots, facts, &placement, format));
            }
            Ok(optimize::explain(&roots, facts, &placement, format))
        })
    }

    fn placement(&self, plan: &Plan, with_wgsl: bool) -> String {
        let Op::Kernel(kernel) = &plan.op else { return String::new() };
        let method = match (kernel, self.matrix()) {
            (Kernel::Propagate(kernel), Some(graph)) => propagate::method(kernel, &graph.facts).name(),
            (Kernel::Propagate(_), None) => "chosen once the edges are known",
            (Kernel::Spmv(_), _) => "pull",
            (Kernel::Tally(_), _) => "tally",
            (Kernel::Intersect(_), _) => "sorted rows and bitmaps",
            (Kernel::Closure(_), _) => "bitmap rows",
        };
        let (backend, wgsl) = self.backend_and_wgsl(kernel);
        format!(
            "method: {method}; back end: {backend}{}",
            wgsl.filter(|_| with_wgsl).map(|wgsl| format!("\n{wgsl}")).unwrap_or_default()
        )
    }

    #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
    fn backend_and_wgsl(&self, kernel: &Kernel) -> (String, Option<String>) {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = &self.hardware.gpu {
            return gpu.explain(kernel, self.matrix().map(|graph| &graph.facts));
        }
        ("cpu".to_owned(), None)
    }
}
