//! Propagation: every worker runs the kernel on its own rows, from its own seeds.

use super::exchange::MeshExchange;
use super::operands::NO_TEXT;
use crate::attempt::{Attempt, OrDecline, require, speculate};
use crate::cluster::node::Node;
use crate::cluster::shard::Shard;
use crate::error::Result;
use crate::exec::kernels::Operands;
use crate::exec::{Context, Relation};
use crate::kernel::{Ran, Vertices, coded};
use crate::plan::{Kernel, Plan, Propagate, Role};
use crate::storage::{Batch, Column, Dictionary, Type, positions};

impl Node<'_> {
    pub(super) fn propagate(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        kernel: &Kernel,
        rule: &Propagate,
    ) -> Attempt<Ran<Relation>> {
        require(
            plan.schema.len() < 3 || rule.parent.is_some(),
            "workers carry only a parent beside a value",
        )?;
        let shard = self.matrix_for(context, plan, &rule.term)?;
        let shard = &if rule.parent.is_some() { shard.named(self.mesh)? } else { shard };
        let exchange = MeshExchange::new(self.mesh, &shard.mirrors)?;
        let seeds = self.seeds(context, plan)?.or_decline("it has no seeds")?;
        let has_ends = plan.operands().any(|(role, _)| matches!(role, Role::Sources | Role::Targets));
        let ends =
            if has_ends { speculate(self.agree_on(self.ends(context, plan, shard)))? } else { Vec::new() };
        let operands = self.operands(context, plan, shard.both_sides(), ends);
        self.agree_on(self.search(
            Operands { exchange: Some(&exchange), ..operands },
            kernel,
            rule,
            shard,
            &seeds,
        ))
    }

    /// The tables at the ends of the edges.
    fn ends(&self, context: &mut dyn Context, plan: &Plan, shard: &Shard) -> Attempt<Vec<(Role, Vertices)>> {
        let mut ends = Vec::new();
        for role in [Role::Sources, Role::Targets] {
            if let Some(rows) = self.own_table(context, plan, role)? {
                let own = shard.own_arrays(&rows)?.known;
                ends.push((role, shard.mirrors.mirrored(self.mesh, &own, &shard.outgoing.ids)?));
            }
        }
        Ok(ends)
    }

    fn search(
        &self,
        mut operands: Operands,
        kernel: &Kernel,
        rule: &Propagate,
        shard: &Shard,
        seeds: &Relation,
    ) -> Attempt<Ran<Relation>> {
        if let Some(Ran { value: groups, method, backend, declined }) = operands.components(rule)? {
            let value = self.labelled(groups, seeds, rule.extreme, shard)?;
            return Ok(Ran { value, method, backend, declined });
        }
        require(operands.schema.get(1) != Some(&Type::String), NO_TEXT)?;
        let (local, others) = local_seeds(seeds, shard)?;
        operands.tables.push((Role::Seeds, local.into()));
        let ran = operands.run(kernel)?;
        let own = shard.own_rows(&ran.value, others, operands.schema)?;
        Ok(ran.giving(own))
    }
}

/// The seeds that are vertices, with local keys and plain values, and those that are not.
fn local_seeds(seeds: &Relation, shard: &Shard) -> Result<(Batch, Batch)> {
    let (rows, ids, mirrors) = (seeds.batch()?, &shard.outgoing.ids, &shard.mirrors);
    let codes = mirrors.own_ids.find(&rows.columns[0]);
    let [known, others] =
        [true, false].map(|is| positions(codes.iter(), |&code| (code != Dictionary::MISSING) == is));
    let keys = Vec::from_iter(known.iter().map(|&row| mirrors.numbering.own_vertex(codes[row as usize])));
    let values = rows.columns[1..].iter().map(|column| Column::decoded(&column.take(&known)));
    Ok((Batch::new([coded(keys, ids, ids.ty())].into_iter().chain(values).collect()), rows.take(&others)))
}
