//! Where the inputs of a join meet, chosen from their sizes so as to send the least.

use super::{Destination, Node};
use crate::error::Result;
use crate::exec::{Executor, Relation};
use crate::plan::{Plan, Select, Step};

/// The rows that are looked at to tell how many are already with their owner.
const SAMPLE: usize = 64;
/// What a loop moves once is weighed against this many passes of what it moves every time.
const EXPECTED_PASSES: u64 = 16;

impl Node<'_> {
    /// This worker's rows of each input, such that every match is found on exactly one worker.
    /// `None` if it is to find none.
    pub(super) fn join_inputs(
        &self,
        executor: &mut Executor,
        plan: &Plan,
        select: &Select,
    ) -> Result<Option<Vec<Relation>>> {
        let mut layouts = layouts(select, plan.inputs.len());
        let mut cheapest = 0;
        if layouts.len() > 1 {
            let mut costs = vec![0; layouts.len()];
            for (index, input) in plan.inputs.iter().enumerate() {
                let (rows, passes) =
                    (executor.evaluate(input)?, if executor.varies(input) { EXPECTED_PASSES } else { 1 });
                for (cost, layout) in costs.iter_mut().zip(&layouts) {
                    if !self.moved.borrow().contains_key(&(input.clone(), layout[index])) {
                        *cost +=
                            passes * (self.rows_to_send(&rows, layout[index])? * input.schema.len()) as u64;
                    }
                }
            }
            let costs = self.mesh.all_gather(costs)?;
            let total = |layout: &usize| costs.iter().map(|costs| costs[*layout]).sum::<u64>();
            cheapest = (0..layouts.len()).min_by_key(total).unwrap_or(0);
        }
        let inputs = plan.inputs.iter().zip(layouts.swap_remove(cheapest));
        let inputs =
            inputs.map(|(input, to)| self.fetch(executor, input, to, plan)).collect::<Result<_>>()?;
        Ok((self.mesh.index == 0 || !select.atoms.is_empty()).then_some(inputs))
    }

    fn rows_to_send(&self, part: &Relation, to: Destination) -> Result<usize> {
        if to == Destination::Here || self.is_surely_placed(part, to)? {
            return Ok(0);
        } else if to == Destination::Everywhere {
            return Ok(part.len()? * (self.mesh.nodes() - 1));
        }
        let batch = part.batch()?;
        let sample: Vec<u32> = (0..batch.rows as u32).step_by((batch.rows / SAMPLE).max(1)).collect();
        let staying = self.rows_by_node(&batch.take(&sample), to)[self.mesh.index].len();
        Ok(batch.rows * (sample.len() - staying) / sample.len().max(1))
    }
}

/// Either one atom stays and all else is broadcast, or the inputs that have some variable are
/// sharded by it and the rest are broadcast.
fn layouts(select: &Select, inputs: usize) -> Vec<Vec<Destination>> {
    let everywhere = vec![Destination::Everywhere; inputs];
    if select.atoms.is_empty() {
        return vec![everywhere];
    }
    let stays = |atom: usize| {
        let mut layout = everywhere.clone();
        layout[atom] = Destination::Here;
        layout
    };
    let sharded = |variable: usize| {
        let joined = select.atoms.iter().map(|atom| atom.iter().position(|&term| term == variable));
        let negated = select.steps.iter().filter_map(|step| match step {
            Step::Absent(terms) => Some(terms.iter().position(|&term| term == Some(variable))),
            _ => None,
        });
        let columns: Vec<Option<usize>> = joined.chain(negated).collect();
        let is_shared =
            columns.iter().flatten().count() > 1 && columns[..select.atoms.len()].iter().any(Option::is_some);
        is_shared.then(|| {
            columns
                .iter()
                .map(|column| column.map_or(Destination::Everywhere, Destination::OwnerOf))
                .collect()
        })
    };
    (0..select.atoms.len()).map(stays).chain((0..select.variables.len()).filter_map(sharded)).collect()
}
