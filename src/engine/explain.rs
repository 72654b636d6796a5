//! A plan as this engine would run it.

use std::path::Path;

use super::{Compiled, Engine};
use crate::error::Result;
use crate::kernel::propagate;
use crate::optimize::{self, Files, Format, Root};
use crate::plan::{Kernel, Op, Plan};

/// How a plan is shown, and how much of it. A [`Format`] converts to the least.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExplainOptions {
    /// Text, JSON or DOT.
    pub format: Format,
    /// Adds the WGSL of each kernel that may run on a GPU.
    pub wgsl: bool,
    /// Adds each rewrite that fired.
    pub rewrites: bool,
}

impl From<Format> for ExplainOptions {
    fn from(format: Format) -> Self {
        Self { format, ..Self::default() }
    }
}

impl Engine {
    /// The plan of a program in stages, with the kernel, method and back end of each step, and then
    /// the files that it reads and writes.
    pub fn explain(&self, compiled: &Compiled, options: impl Into<ExplainOptions>) -> Result<String> {
        self.explain_with_outputs(compiled, &[], options)
    }

    /// The same for a run after which the caller writes the files `outputs`.
    pub fn explain_with_outputs(
        &self,
        compiled: &Compiled,
        outputs: &[&Path],
        options: impl Into<ExplainOptions>,
    ) -> Result<String> {
        let roots: Vec<Root> =
            compiled.plans.roots().map(|(name, plan)| Root::new(name, plan.clone())).collect();
        self.describe(
            &roots,
            &self.files_to_explain(compiled, outputs),
            &compiled.plans.rewrites,
            options.into(),
        )
    }

    pub(super) fn describe(
        &self,
        roots: &[Root],
        files: &Files,
        rewrites: &[String],
        options: ExplainOptions,
    ) -> Result<String> {
        let (facts, rewrites) =
            (self.matrix().map(|graph| &graph.facts), options.rewrites.then_some(rewrites));
        self.on_threads(|| {
            let placement = |plan: &Plan| self.placement(plan, options.wgsl);
            #[cfg(feature = "cluster")]
            if let Some(cluster) = &self.hardware.cluster {
                let placement = |plan: &Plan| {
                    format!("{}\n{}", cluster.placement(plan), placement(plan)).trim_end().into()
                };
                return Ok(optimize::explain(roots, files, facts, &placement, rewrites, options.format));
            }
            Ok(optimize::explain(roots, files, facts, &placement, rewrites, options.format))
        })
    }

    fn placement(&self, plan: &Plan, with_wgsl: bool) -> String {
        let Op::Kernel(kernel) = &plan.op else { return String::new() };
        let method = match (kernel, self.matrix()) {
            (Kernel::Propagate(kernel) | Kernel::PropagateEach(kernel, _), Some(graph)) => {
                propagate::method(kernel, &graph.facts).name()
            }
            (Kernel::Propagate(_) | Kernel::PropagateEach(..), None) => "chosen once the edges are known",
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
