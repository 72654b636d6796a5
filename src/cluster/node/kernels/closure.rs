//! Closures along few edges: every worker has all of those, and runs the kernel from its share of the seeds.

use crate::attempt::{Attempt, OrDecline, decline, require};
use crate::cluster::node::{Destination, Node};
use crate::error::{ErrorKind, Result};
use crate::exec::{Context, Peers, Relation};
use crate::kernel::Ran;
use crate::plan::{Chain, Closure, Link, Matrix, Plan, Role};
use crate::storage::{Batch, Buffer, Dictionary, Graph};

impl Node<'_> {
    pub(super) fn closure(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        closure: &Closure,
    ) -> Attempt<Ran<Relation>> {
        let paths = closure.as_paths().filter(|paths| paths.closes_seeds() || paths.is_one_sided());
        let paths = paths.or_decline("its pairs do not grow at one end alone")?;
        // Pairs that grow at their start are found turned round, so that the first column never changes.
        let is_turned = !paths.closes_seeds() && paths.after.is_empty();
        let steps = match paths.closes_seeds() {
            true => &paths.seeds,
            false if is_turned => &paths.before,
            false => &paths.after,
        };
        let steps = tables(context, plan, steps, is_turned)?;
        let rows = self.total(steps.iter().map(|(table, _)| table.len()).sum::<Result<_>>()?)?;
        require(self.is_small(rows), "its edges are too many for one worker")?;
        let seeds = tables(context, plan, &paths.seeds, is_turned)?;
        let seeds = self.send(&pairs(&seeds, plan)?, Destination::OwnerOf(0))?.batch()?;
        let steps = self.send(&pairs(&steps, plan)?, Destination::Everywhere)?.batch()?;
        let ran = self.agree_on(match self.follow(seeds, steps) {
            Err(error) if error.kind() == ErrorKind::Memory => decline("a worker ran out of memory"),
            ran => ran.map_err(Into::into),
        })?;
        Ok(ran.map(|found| oriented(found, is_turned).with_types(&plan.schema).into()))
    }

    /// The `seeds`, each continued by any number of `steps`.
    fn follow(&self, seeds: Batch, steps: Batch) -> Result<Ran<Batch>> {
        let link = |matrix| Link { matrix, transposed: false };
        let chains = [vec![link(Matrix::Given(0))], vec![link(Matrix::Derived(0)), link(Matrix::Given(1))]];
        let closure =
            Closure { relations: vec![chains.map(|links| Chain { links, distinct_ends: false }).into()] };
        let (ids, codes) = Dictionary::encode(&[seeds.columns, steps.columns].concat())?;
        let matrix = |ends: &[Buffer<u32>]| Graph::from_codes(ids.clone(), &ends[0], &ends[1], None);
        let matrices = codes.chunks(2).map(matrix).collect::<Result<Vec<_>>>()?;
        let ran = self.local.kernels()?.closure(&closure, &matrices, &self.limits)?;
        Ok(ran.map(|mut relations| relations.remove(0)))
    }
}

/// This worker's rows of each link's matrix, and whether they are to be turned round.
fn tables(
    context: &mut dyn Context,
    plan: &Plan,
    links: &[Link],
    is_turned: bool,
) -> Attempt<Vec<(Relation, bool)>> {
    let table = |link: &Link| {
        let Matrix::Given(matrix) = link.matrix else { return decline("a seed is recursive") };
        let edges = plan.operands_as(Role::Matrix).nth(matrix).or_decline("it has no edges")?;
        Ok((context.evaluate(edges)?, link.transposed != is_turned))
    };
    links.iter().map(table).collect()
}

fn pairs(tables: &[(Relation, bool)], like: &Plan) -> Result<Relation> {
    let rows = tables.iter().map(|(table, is_turned)| Ok(oriented(table.batch()?, *is_turned)));
    Ok(Batch::concat(&like.schema, &rows.collect::<Result<Vec<_>>>()?)?.into())
}

fn oriented(pairs: Batch, is_turned: bool) -> Batch {
    pairs.project(if is_turned { [1, 0] } else { [0, 1] })
}
