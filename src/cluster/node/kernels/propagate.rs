//! Propagation: every worker runs the kernel on its own rows, from all the seeds.

use super::merge::MeshMerge;
use crate::cluster::node::{Destination, Fragment, Node};
use crate::cluster::ranges::Ranges;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{Executor, Relation, Shape, Stats};
use crate::kernel::Vertices;
use crate::plan::Plan;
use crate::storage::{Batch, Bitmap};

impl Node<'_> {
    pub(super) fn propagate(
        &self,
        executor: &mut Executor,
        plan: &Plan,
        ranges: &Ranges,
    ) -> Result<Option<Relation>> {
        let Some(shard) = self.matrix(executor, &plan.inputs[1])? else { return Ok(None) };
        let (mut fragment, mut operands) = (Fragment::default(), plan.inputs.clone());
        operands[0] = Fragment::trap(plan);
        operands[1] =
            fragment.scan(Relation::new(Shape::Graph(shard.both_sides()), plan.inputs[1].schema.clone()));
        for end in (2..4).filter(|&end| !plan.inputs[end].schema.is_empty()) {
            let Some(table) = self.end_table(executor, &plan.inputs[end], Destination::Everywhere, plan)?
            else {
                return Ok(None);
            };
            operands[end] = fragment.scan(table);
        }
        let seeds = self.part(executor, &plan.inputs[4], plan)?;
        if self.totals(vec![seeds.rows.len()?])?[0] > 2 * self.small_rows() {
            // Most of them are no vertices.
            return Ok(None);
        }
        operands[4] = fragment.scan(self.fetch(&seeds, Destination::Everywhere)?);
        let (merge, plan) = (MeshMerge { mesh: self.mesh, ranges }, plan.with_inputs(operands));
        let mut stats = Stats::default();
        let known = match self.mesh.agree(fragment.run_merging(&plan, Some(&merge), self.local, &mut stats)) {
            // The trap: the kernel has left it to the general plan.
            Err(error) if error.kind() == ErrorKind::Program => return Ok(None),
            known => self.own_rows_of(&known?, ranges)?,
        };
        for ran in stats.entries {
            self.stats.borrow_mut().record(ran.name, ran.backend, known.len()?, ran.seconds);
        }
        Ok(Some(known))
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
