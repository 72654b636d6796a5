//! Propagation: every worker runs the kernel on its own rows, from all the seeds.

use super::exchange::MeshExchange;
use crate::attempt::{Attempt, require};
use crate::cluster::node::{Destination, Node};
use crate::cluster::ranges::Ranges;
use crate::cluster::shard::Shard;
use crate::error::{Error, Result};
use crate::exec::kernels::Operands;
use crate::exec::{Context, Relation, Shape};
use crate::kernel::{Ran, Vertices};
use crate::plan::{EdgeInput, Kernel, Plan};
use crate::storage::{Batch, Bitmap};

impl Node<'_> {
    pub(super) fn propagate(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        kernel: &Kernel,
        ranges: &Ranges,
    ) -> Attempt<Ran<Relation>> {
        let is_wide = |input: &EdgeInput| matches!(input, EdgeInput::Column(_));
        require(
            plan.schema.len() < 3 || matches!(kernel, Kernel::Propagate(rule) if rule.parent.is_some()),
            "workers carry only a parent beside a value",
        )?;
        require(
            !kernel.term().is_some_and(|term| term.inputs.iter().any(is_wide)),
            "workers keep only the weight of an edge",
        )?;
        let matrices = self.matrices(context, plan)?.iter().map(Shard::both_sides).collect();
        let operands = self.operands(context, plan, matrices, |_| Destination::Everywhere)?;
        let exchange = MeshExchange { mesh: self.mesh, ranges };
        let ran = self.agree_on(Operands { exchange: Some(&exchange), ..operands }.run(kernel))?;
        let own = self.own_rows_of(&ran.value, ranges)?;
        Ok(ran.giving(own))
    }

    /// Only its owner has a vertex's final value. Seeds that are no vertices stay with the first worker.
    fn own_rows_of(&self, known: &Relation, ranges: &Ranges) -> Result<Relation> {
        let Shape::Vertices { table, others } = known.shape() else {
            return Err(Error::internal("a propagation gave no vertex table"));
        };
        let own = |present: &Bitmap| Bitmap {
            words: present.words.iter().zip(&*ranges.own.words).map(|(a, b)| a & b).collect(),
        };
        let table = Vertices {
            present: table.present.bitmap()?.map_or_else(|| ranges.own.clone(), own).into(),
            ..table.clone()
        };
        let others = if self.mesh.index == 0 { others.clone() } else { Batch::empty(known.schema()) };
        Ok(Relation::new(Shape::Vertices { table, others }, known.schema().to_vec()))
    }
}
