//! Products: each worker pulls into its own vertices, from values that all of them hold.

use crate::attempt::{Attempt, speculate};
use crate::cluster::node::{Destination, Node};
use crate::cluster::shard::Shard;
use crate::error::Result;
use crate::exec::kernels::require_dense_frontier;
use crate::exec::{Context, Relation, Shape};
use crate::kernel::{Presence, Ran, Vertices};
use crate::plan::{Kernel, Plan, Role};

impl Node<'_> {
    pub(super) fn product(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        kernel: &Kernel,
    ) -> Attempt<Ran<Relation>> {
        let shards = self.matrices(context, plan)?;
        // Only a product that is repeated pays for tiles.
        let uses_tiles = context.physical()[plan].varies;
        let edges_in = |Shard { incoming, .. }: &Shard| match uses_tiles {
            true => incoming.transposed(),
            false => incoming.without_tiles().transposed(),
        };
        let mut operands =
            self.operands(context, plan, shards.iter().map(edges_in).collect(), |role| match role {
                Role::Sources => Destination::Everywhere,
                _ => Destination::OwnerOf(0),
            })?;
        for (_, sources) in operands.tables.iter_mut().filter(|(role, _)| *role == Role::Sources) {
            *sources = self.without_idle_mask(sources.clone(), &shards[0])?;
        }
        speculate(self.agree_on(require_dense_frontier(&operands).and_then(|()| operands.run(kernel))))
    }

    /// Makes every source present if the absent ones have no edges. The product would find that
    /// out too, but only by transposing its rows.
    fn without_idle_mask(&self, sources: Relation, shard: &Shard) -> Result<Relation> {
        let (mut is_idle, mut unmasked) = (false, sources.clone());
        if let Shape::Vertices { table, others } = sources.shape()
            && let Some(present) = table.present.bitmap()?
        {
            let senders = shard.sources.get()?.words.iter();
            is_idle = senders.zip(present.words.iter()).all(|(senders, present)| senders & !present == 0);
            let table = Vertices { present: Presence::All, ..table.clone() };
            unmasked =
                Relation::new(Shape::Vertices { table, others: others.clone() }, sources.schema().to_vec());
        }
        Ok(if self.mesh.all_gather(is_idle)?.contains(&false) { sources } else { unmasked })
    }
}
