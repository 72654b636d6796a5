//! A plan as this engine would run it.

use std::path::Path;
use std::sync::Arc;

use super::{Compiled, Engine};
use crate::error::Result;
use crate::exec::{self, Environment, Profile};
use crate::explain::{Explanation, Files, Format};
use crate::optimize::{Known, Root, Site};
use crate::plan::{Op, Plan, Role};
use crate::setters::setters;

/// How a plan is shown, and how much of it. A [`Format`] converts to the least.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ExplainOptions {
    /// Text, JSON or DOT.
    pub format: Format,
    /// Adds the WGSL of each kernel that may run on a GPU.
    pub wgsl: bool,
    /// Adds each rewrite that fired.
    pub rewrites: bool,
    /// Runs the plan, and adds what ran, its rows and time, and why an operator declined. The results
    /// are dropped, so no table or file changes.
    pub analyze: bool,
}

impl ExplainOptions {
    setters! {
        with_format(format: Format);
        with_wgsl(wgsl: bool);
        with_rewrites(rewrites: bool);
        with_analyze(analyze: bool);
    }
}

impl From<Format> for ExplainOptions {
    fn from(format: Format) -> Self {
        Self { format, ..Self::default() }
    }
}

impl Engine {
    /// The plan of a program in stages, with the operator, method and back end of each step, and then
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
        let (options, mut compiled) = (options.into(), compiled.clone());
        if !self.can_reuse(&compiled.plans, &compiled.program) {
            compiled.plans =
                Arc::new(self.on_threads(|| self.plan(&compiled.program, Vec::new(), Default::default()))?);
        }
        let run = || self.evaluate(&compiled, None).map(|(.., profile)| profile);
        let plans = &compiled.plans;
        let roots: Vec<Root> = plans.roots().map(|(name, plan)| Root::new(name, plan.clone())).collect();
        let environment =
            Environment { invariant: plans.invariant.clone(), ..self.environment(&plans.as_written) };
        let files = self.files_to_explain(&compiled, outputs);
        self.describe(&roots, &environment, &files, &plans.rewrites, run, options)
    }

    /// `run` is called only if the `options` ask to analyze.
    pub(super) fn describe(
        &self,
        results: &[Root],
        environment: &Environment,
        files: &Files,
        rewrites: &[String],
        run: impl Fn() -> Result<Profile> + Send,
        options: ExplainOptions,
    ) -> Result<String> {
        let profile = options.analyze.then(|| self.despite_a_lost_device(run)).transpose()?;
        let roots: Vec<Plan> = results.iter().map(|root| root.plan.clone()).collect();
        self.on_threads(|| {
            // Each worker of a cluster runs its share of a node as a fragment.
            let site = if self.hardware.keeps_tables() { Site::OneMachine } else { Site::Fragment };
            #[cfg(feature = "cluster")]
            let on_cluster = self.hardware.cluster.as_ref().map(|cluster| cluster.placement(&roots));
            #[cfg(not(feature = "cluster"))]
            let on_cluster = None::<fn(&Plan) -> String>;
            let physical = &environment.physical_plan(&roots, site);
            let placement = &|plan: &Plan| {
                let lines = on_cluster.iter().map(|placement| placement(plan));
                let lines = lines.chain(exec::placement(environment, physical, plan));
                Vec::from_iter(lines.chain(self.placement(plan, options.wgsl))).join("\n")
            };
            let explanation = Explanation {
                results,
                physical,
                known: Known { facts: self.facts(), invariant: &environment.invariant },
                placement,
                files,
                rewrites: options.rewrites.then_some(rewrites),
                profile: profile.as_ref(),
            };
            Ok(explanation.render(options.format))
        })
    }

    fn placement(&self, plan: &Plan, with_wgsl: bool) -> Vec<String> {
        let mut lines = Vec::new();
        #[cfg(feature = "cluster")]
        if self.hardware.graph_in_parts.is_some() && matches!(plan.op, Op::Nodes | Op::Edges) {
            lines.push("the workers read the graph's parts themselves".into());
        }
        if let Op::Kernel(kernel, _) = &plan.op {
            let is_graph =
                |edges: &Plan| edges.as_edge_view().map_or(edges, |(base, _)| base).op == Op::Edges;
            let facts = self.facts();
            let methods = exec::kernels::methods(
                kernel,
                facts.filter(|_| plan.operands_as(Role::Matrix).all(is_graph)),
            );
            let stops_early = plan.operands().any(|(role, _)| role.is_demand());
            let first = if stops_early {
                "Dijkstra or bidirectional Dijkstra while the search is small, and then "
            } else {
                ""
            };
            let (backend, wgsl) = self.hardware.place(kernel, facts);
            lines.push(format!("method: {first}{methods}; back end: {backend}"));
            lines.extend(wgsl.filter(|_| with_wgsl));
        }
        lines
    }
}
