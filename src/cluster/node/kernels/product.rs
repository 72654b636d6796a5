//! Products: each worker pulls into its own vertices, from values that all of them hold.

use crate::cluster::node::{Destination, Fragment, Node};
use crate::cluster::shard::Shard;
use crate::error::Result;
use crate::exec::{Executor, Relation, Shape};
use crate::kernel::{Presence, Vertices};
use crate::plan::Plan;

impl Node<'_> {
    pub(super) fn spmv(&self, executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
        let Some(shard) = self.matrix(executor, &plan.inputs[1])? else { return Ok(None) };
        let (mut fragment, mut operands) = (Fragment::default(), plan.inputs.clone());
        operands[0] = Fragment::trap(plan);
        operands[1] = fragment.scan(edges_in(&shard, &plan.inputs[1], executor.varies(plan)));
        for (end, to) in [(2, Destination::Everywhere), (3, Destination::OwnerOf(0))] {
            if !plan.inputs[end].schema.is_empty() {
                let Some(table) = self.end_table(executor, &plan.inputs[end], to, plan)? else {
                    return Ok(None);
                };
                operands[end] =
                    fragment.scan(if end == 2 { self.without_idle_mask(table, &shard)? } else { table });
            }
        }
        if !plan.inputs[4].branches().is_empty() || self.on_client.contains_key(&plan.inputs[4]) {
            operands[4] = fragment
                .scan(self.fetch(&*self.part(executor, &plan.inputs[4], plan)?, Destination::OwnerOf(0))?);
        }
        self.attempt(self.run(&fragment, &plan.with_inputs(operands)))
    }

    pub(super) fn tally(&self, executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
        let Some(labels) = self.end_table(executor, &plan.inputs[1], Destination::Everywhere, plan)? else {
            return Ok(None);
        };
        let mut fragment = Fragment::default();
        let mut operands = vec![Fragment::trap(plan), fragment.scan(labels)];
        for edges in &plan.inputs[2..] {
            let Some(shard) = self.matrix(executor, edges)? else { return Ok(None) };
            operands.push(fragment.scan(edges_in(&shard, edges, false)));
        }
        self.attempt(self.run(&fragment, &plan.with_inputs(operands)))
    }

    /// Makes every source present if the absent ones have no edges. The product would find that
    /// out too, but only by transposing its rows.
    fn without_idle_mask(&self, sources: Relation, shard: &Shard) -> Result<Relation> {
        let (mut is_idle, mut unmasked) = (false, sources.clone());
        if let Shape::Vertices { table, others } = sources.shape()
            && let Some(present) = table.present.bitmap()?
        {
            let senders = shard.outgoing.filled.get()?.words.iter();
            is_idle = senders.zip(present.words.iter()).all(|(senders, present)| senders & !present == 0);
            let table = Vertices { present: Presence::All, ..table.clone() };
            unmasked =
                Relation::new(Shape::Vertices { table, others: others.clone() }, sources.schema().to_vec());
        }
        Ok(if self.mesh.all(is_idle)? { unmasked } else { sources })
    }
}

/// The edges into this worker's vertices. Only a product that is `repeated` pays for tiles.
fn edges_in(shard: &Shard, like: &Plan, repeated: bool) -> Relation {
    let reversed = if repeated { shard.incoming.graph.clone() } else { shard.incoming.graph.without_tiles() };
    Relation::new(Shape::Graph(reversed.transposed()), like.schema.clone())
}
