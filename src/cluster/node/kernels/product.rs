//! Products: each worker pulls into its own vertices, from its mirrors' values.

use crate::attempt::{Attempt, speculate};
use crate::cluster::node::Node;
use crate::cluster::shard::Shard;
use crate::error::Result;
use crate::exec::kernels::require_dense_frontier;
use crate::exec::{Context, Relation, VertexTable};
use crate::kernel::{Presence, Ran, Vertices};
use crate::plan::{EdgeTerm, Kernel, Plan, Role};
use crate::storage::Batch;

impl Node<'_> {
    /// It takes one round for the sources, and one to agree that it has worked.
    pub(super) fn product(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        kernel: &Kernel,
        term: &EdgeTerm,
    ) -> Attempt<Ran<Relation>> {
        let (shard, seeds) = (self.matrix_for(context, plan, term)?, self.seeds(context, plan)?);
        speculate(self.agree_on(self.multiply(context, plan, kernel, &shard, seeds)))
    }

    fn multiply(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        kernel: &Kernel,
        shard: &Shard,
        seeds: Option<Relation>,
    ) -> Attempt<Ran<Relation>> {
        let (mirrors, ids, mut tables) = (&shard.mirrors, &shard.incoming.ids, Vec::new());
        if let Some(sources) = self.own_table(context, plan, Role::Sources)? {
            let sources = shard.own_arrays(&sources)?.known;
            let frontier = (sources.count()? as u64, &(|| edges_from(&sources, shard)) as &dyn Fn() -> _);
            require_dense_frontier(frontier, seeds.as_ref(), shard.outgoing.facts.entries)?;
            tables.push((
                Role::Sources,
                without_idle_mask(mirrors.mirrored(self.mesh, &sources, ids)?, shard)?,
            ));
        }
        if let Some(targets) = self.own_table(context, plan, Role::Targets)? {
            tables.push((Role::Targets, mirrors.widened(&shard.own_arrays(&targets)?.known, ids)?));
        }
        let mut not_vertices = Batch::empty(&plan.schema);
        if let Some(seeds) = seeds {
            let VertexTable { known, others } = shard.own_arrays(&seeds)?;
            tables.push((Role::Seeds, mirrors.widened(&known, ids)?));
            not_vertices = others;
        }
        // Only a product that is repeated pays for tiles.
        let rows = if context.physical()[plan].varies {
            shard.incoming.clone()
        } else {
            shard.incoming.without_tiles()
        };
        let ran = self.operands(context, plan, rows.transposed(), tables).run(kernel)?;
        let own = shard.own_rows(&ran.value, not_vertices, &plan.schema)?;
        Ok(ran.giving(own))
    }
}

/// How many edges leave some of a worker's own vertices.
fn edges_from(sources: &Vertices, shard: &Shard) -> Result<u64> {
    let (rows, numbering) = (&shard.outgoing.outgoing.csr.get()?.rows, &shard.mirrors.numbering);
    let degree = |&code: &u32| rows.range(numbering.own_vertex(code) as usize).len() as u64;
    Ok(Vertices { columns: Vec::new(), ..sources.clone() }.gather()?.0.listed().iter().map(degree).sum())
}

/// Makes every source present if the absent ones have no edges. The product would find that
/// out too, but only by transposing its rows.
fn without_idle_mask(sources: Vertices, shard: &Shard) -> Result<Vertices> {
    let Some(present) = sources.present.bitmap()? else { return Ok(sources) };
    let is_idle =
        shard.sources.get()?.words.iter().zip(&*present.words).all(|(read, present)| read & !present == 0);
    Ok(if is_idle { Vertices { present: Presence::All, ..sources } } else { sources })
}
