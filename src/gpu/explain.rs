//! What `explain` says of the GPU.

use super::policy::UNKNOWN_GAIN;
use super::wgsl::{Term, template};
use super::{Gpu, Workload, intersect, propagate, spmv, topological};
use crate::attempt::{Attempt, Decline, Exit, OrDecline, decline};
use crate::kernel::Kernels;
use crate::kernel::propagate::method;
use crate::kernel::topological::split;
use crate::plan::Kernel;
use crate::storage::Facts;

impl Gpu {
    /// `gpu` or `cpu` with any condition or reason, and for the GPU, the rule printed into its
    /// template. The data may still send a kernel to the CPU, as by an overflow.
    pub fn explain(&self, kernel: &Kernel, facts: Option<&Facts>) -> (String, Option<String>) {
        match facts.map(|facts| self.place(kernel, facts)) {
            Some(Ok((backend, wgsl))) => (backend.to_owned(), Some(wgsl)),
            Some(Err(Exit::Declined(Decline(reason)))) => (format!("cpu ({reason})"), None),
            Some(Err(Exit::Failed(error))) => (format!("cpu ({})", error.message()), None),
            None => ("chosen once the edges are known".to_owned(), None),
        }
    }

    fn place(&self, kernel: &Kernel, facts: &Facts) -> Attempt<(&'static str, String)> {
        let (workload, wgsl) = match kernel {
            Kernel::Propagate(rule) | Kernel::PropagateEach(rule, _) => {
                let method = &method(rule, facts);
                (Some(propagate::workload(method)), propagate::print(rule, method)?)
            }
            Kernel::Spmv(product) => {
                let (_, shader) =
                    spmv::print(&Term::without_data(&product.term), product.fold.as_ref(), None)?;
                (Some(Workload::Product), [&shader.text, template!("spmv")].concat())
            }
            Kernel::Intersect(pattern) => {
                intersect::admit_key(pattern.group_by.len())?;
                let is_triangle = pattern.variables == 3 && pattern.edges.len() >= 3;
                let workload = (is_triangle && pattern.group_by.is_empty()).then_some(Workload::Triangles);
                (workload, if is_triangle { template!("triangles") } else { template!("join") }.to_owned())
            }
            Kernel::Topological(solve) => {
                let (term, conditions) = split(&solve.term);
                let (_, shader) = topological::print(&Term::without_data(&term), &conditions, &solve.fold)?;
                (Some(Workload::Levels), [&shader.text, template!("fold_frontier")].concat())
            }
            Kernel::Levels(_) => (Some(Workload::Levels), template!("level_sizes").to_owned()),
            _ => return decline(Kernels::NO_SHADER),
        };
        let backend = match &self.policy {
            Some(policy) => policy.foresee(workload.or_decline(UNKNOWN_GAIN)?, facts)?,
            None => "gpu",
        };
        Ok((backend, wgsl))
    }
}
