//! From a kernel node to its kernel.
//!
//! One machine and a cluster come by the operands in their own ways. From [`Operands`] on they share
//! one path, and so does the GPU.

mod by_origin;
mod closure;
mod demand;
pub(super) mod incremental;
mod levels;
pub(super) mod matrix;
mod operands;
mod propagate;
mod propagate_each;
mod searches;
mod sparse;
mod spmv;
mod topological;

pub(super) use self::by_origin::ByOrigin;
pub(crate) use self::operands::Operands;
pub(super) use self::searches::Searches;
#[cfg(feature = "cluster")]
pub(crate) use self::sparse::require_dense_frontier;
use super::vertex::VertexTable;
use super::{Context, Relation, Shape};
use crate::attempt::{Attempt, require, settle};
use crate::kernel::{self, Ran};
use crate::plan::{Kernel, Plan, Role};
use crate::storage::Facts;

/// Runs a kernel node on this machine.
pub(super) fn evaluate(context: &mut dyn Context, plan: &Plan, kernel: &Kernel) -> Attempt<Ran<Relation>> {
    let mut seeds = match kernel {
        Kernel::Spmv(_) => sparse::test_frontier(context, plan)?,
        _ => None,
    };
    let matrices = matrix::operands(context, plan, kernel)?;
    let ids = matrices[0].ids.clone();
    let operands = Operands::bind(context, plan, matrices, &mut |context, role, table| {
        Ok(match (role, kernel, seeds.take_if(|_| role == Role::Seeds)) {
            (.., Some(seeds)) => seeds,
            // A search has too few seeds to be worth arrays.
            (Role::Seeds, Kernel::Propagate(_), _) => context.evaluate(table)?,
            _ if kernel.origins().iter().any(|(own, _)| *own == role) => context.evaluate(table)?,
            _ => context.evaluate_over(table, &ids)?,
        })
    })?;
    operands.run(kernel)
}

impl Operands<'_> {
    pub fn run(&self, kernel: &Kernel) -> Attempt<Ran<Relation>> {
        let (kernels, schema) = (self.environment.kernels()?, self.schema);
        match kernel {
            Kernel::Propagate(rule) => propagate::run(self, rule),
            Kernel::PropagateEach(rule, origin) => propagate_each::run(self, rule, *origin, &mut None),
            Kernel::Spmv(product) => spmv::run(self, product),
            Kernel::Closure(closure) => closure::run(self, closure),
            Kernel::Topological(solve) if solve.origins.is_empty() => topological::run(self, solve),
            Kernel::Topological(solve) => topological::for_each_origin(self, solve),
            Kernel::Levels(levels) => levels::run(self, levels),
            Kernel::Relabel => {
                let graph = self.matrices[0].relabeled()?;
                Ok(Ran::on_cpu(Relation::new(Shape::Graph(graph), schema.to_vec())))
            }
            Kernel::Intersect(pattern) => {
                require(self.matrices.iter().all(|graph| !graph.facts.parallel_edges), "a pair repeats")?;
                let counts = kernels.intersect(pattern, &self.matrices, self.limits)?;
                let rows = Relation::from(counts.value.clone().with_types(schema));
                let arrays = kernel.gives_arrays().then(|| settle(VertexTable::of(&rows, self.ids())));
                let arrays = arrays.transpose()?.and_then(Result::ok);
                Ok(counts.giving(arrays.map_or(rows, |table| table.into_relation(schema))))
            }
        }
    }
}

/// The methods that a kernel may come to, for `explain`. `facts` are those of its matrix, if that is the bound graph.
pub(crate) fn methods(kernel: &Kernel, facts: Option<&Facts>) -> String {
    match (kernel, facts) {
        (Kernel::Propagate(rule) | Kernel::PropagateEach(rule, _), Some(facts)) => {
            let method = kernel::propagate::method(rule, facts);
            let first = if method.seeks_cycles() && !facts.symmetric {
                "by counting or by levels if the edges have no cycle, and otherwise "
            } else {
                ""
            };
            return format!("{first}{}, unless the seeds or tables call for another", method.name());
        }
        (Kernel::Propagate(_) | Kernel::PropagateEach(..), None) => "chosen once the edges are known",
        (Kernel::Spmv(_), _) => {
            "count, rows, row batches, tiles, scaled tiles or tile batches, or pull or sparse pull on a GPU"
        }
        (Kernel::Topological(_), _) => "by levels if a condition gives them, and otherwise by counting",
        (Kernel::Levels(_), _) => "a bit for each source, or one source at a time",
        (Kernel::Relabel, _) => "a view",
        (Kernel::Intersect(_), _) => {
            "cliques, edge support or labelled triangles where symmetry allows, and otherwise generic join"
        }
        (Kernel::Closure(_), _) => "strong components for plain reachability, and otherwise semi-naive",
    }
    .to_owned()
}
