//! Where the inputs of a join meet, chosen from their sizes so as to send the least.
//!
//! An input that has to be everywhere comes whole only if it is small. A large one passes by in
//! blocks, and a large negated one gets a join of its own.

use std::rc::Rc;

use super::{Destination, Fragment, Node, Part};
use crate::error::Result;
use crate::exec::{Executor, Meet, Relation};
use crate::limits::batch_bytes;
use crate::plan::{Expr, Op, Plan, Select, Step};
use crate::storage::Batch;

/// The rows that are looked at to tell how many are already with their owner.
const SAMPLE: usize = 64;
/// What a loop moves once is weighed against this many passes of what it moves every time.
const EXPECTED_PASSES: usize = 16;

impl Node<'_> {
    pub(super) fn select(&self, executor: &mut Executor, plan: &Plan, select: &Select) -> Result<Relation> {
        self.collect(plan, select, &self.parts(executor, plan)?)
    }

    pub(super) fn parts(&self, executor: &mut Executor, plan: &Plan) -> Result<Vec<Rc<Part>>> {
        plan.inputs.iter().map(|input| self.part(executor, input, plan)).collect()
    }

    /// This worker's part of the rows of a join that is otherwise `like` that one.
    fn collect(&self, like: &Plan, select: &Select, parts: &[Rc<Part>]) -> Result<Relation> {
        let mut results = Vec::new();
        let lease = self.limits.empty_lease();
        self.join(select, parts, &mut |select, inputs| {
            results.last().map_or(Ok(()), |rows: &Relation| lease.grow(batch_bytes(&rows.batch()?)))?;
            let mut fragment = Fragment::default();
            let join = fragment.join(like, select, inputs);
            self.run(&fragment, &join).map(|rows| results.push(rows))
        })?;
        if let [only] = &results[..] {
            return Ok(only.clone());
        }
        Ok(Batch::concat(&like.schema, &results.iter().map(Relation::batch).collect::<Result<Vec<_>>>()?)?
            .into())
    }

    /// Calls `meet` so that, over all calls on all workers, each match is found once.
    pub(super) fn join(&self, select: &Select, parts: &[Rc<Part>], meet: &mut Meet) -> Result<()> {
        let meets_here = self.mesh.index == 0 || !select.atoms.is_empty();
        if parts.len() == select.atoms.len() && parts.len() <= 1 {
            let inputs = parts.iter().map(|part| part.rows.clone()).collect();
            return if meets_here { meet(select, inputs) } else { Ok(()) };
        }
        let parts = &without_idle_rows(select, parts)?;
        let (layout, blocks) = self.choose_layout(select, parts)?;
        if let Some(negated) = (select.atoms.len()..parts.len()).find(|&input| blocks[input] > 1) {
            return self.join_in_two(select, parts, negated, meet);
        }
        let resident = |((part, to), blocks): ((&Rc<Part>, Destination), &usize)| {
            if *blocks > 1 { Ok(part.rows.clone()) } else { self.fetch(part, to) }
        };
        let inputs = parts.iter().zip(layout).zip(&blocks).map(resident).collect::<Result<_>>()?;
        self.stream(inputs, &blocks, &mut |inputs| if meets_here { meet(select, inputs) } else { Ok(()) })
    }

    /// Where each input goes, and in how many blocks.
    fn choose_layout(&self, select: &Select, parts: &[Rc<Part>]) -> Result<(Vec<Destination>, Vec<usize>)> {
        let mut layouts = layouts(select, parts.len());
        let cost = |(part, &to): (&Rc<Part>, &Destination)| {
            let rows = if part.moved(to).is_some() { 0 } else { self.rows_to_send(&part.rows, to)? };
            Ok(rows * part.rows.schema().len() * if part.lasts() { 1 } else { EXPECTED_PASSES })
        };
        let costs = layouts.iter().map(|layout| parts.iter().zip(layout).map(cost).sum());
        let totals =
            self.totals(parts.iter().map(|part| part.rows.len()).chain(costs).collect::<Result<_>>()?)?;
        let (sizes, costs) = totals.split_at(parts.len());

        // A block may be as large as what a worker has of the largest input anyway.
        let block = self.small_rows().max(sizes.iter().max().map_or(0, |rows| rows / self.mesh.nodes()));
        let blocks = |layout: &[Destination], input: usize| match layout[input] {
            to @ Destination::Everywhere if parts[input].moved(to).is_none() => sizes[input].div_ceil(block),
            _ => 1,
        };
        // A join of one atom must get past a negation that comes first, as it cannot be cut any further.
        let starts_with_negation =
            select.atoms.len() == 1 && matches!(select.steps.first(), Some(Step::Absent(_)));
        let standing = |&at: &usize| (starts_with_negation && blocks(&layouts[at], 1) > 1, costs[at]);
        let layout = layouts.swap_remove((0..layouts.len()).min_by_key(standing).unwrap_or(0));
        let blocks = (0..parts.len()).map(|input| blocks(&layout, input)).collect();
        Ok((layout, blocks))
    }

    /// Calls `meet` with each combination of the blocks of those inputs that have several.
    fn stream(
        &self,
        inputs: Vec<Relation>,
        blocks: &[usize],
        meet: &mut dyn FnMut(Vec<Relation>) -> Result<()>,
    ) -> Result<()> {
        let Some(input) = blocks.iter().rposition(|&blocks| blocks > 1) else { return meet(inputs) };
        let own = inputs[input].batch()?;
        let start = |block: usize| own.rows * block / blocks[input];
        (0..blocks[input]).try_for_each(|block| {
            let mut inputs = inputs.clone();
            inputs[input] =
                self.send(&own.slice(start(block)..start(block + 1)).into(), Destination::Everywhere)?;
            self.stream(inputs, &blocks[..input], meet)
        })
    }

    /// Finds the matches as far as the negation of one input, and then joins those with the rest.
    fn join_in_two(
        &self,
        select: &Select,
        parts: &[Rc<Part>],
        negated: usize,
        meet: &mut Meet,
    ) -> Result<()> {
        let place = negations(select).nth(negated - select.atoms.len()).map_or(0, |(place, _)| place);
        let (before, after) = select.steps.split_at(place);
        let mut carried: Vec<usize> = after
            .iter()
            .flat_map(Step::reads)
            .chain(select.output.iter().flat_map(Expr::variables))
            .collect();
        carried.retain(|&variable| after.iter().all(|step| step.binds() != Some(variable)));
        carried.sort_unstable();
        carried.dedup();
        let output: Vec<Expr> = carried.iter().map(|&variable| select.variable(variable)).collect();
        let like = Plan::new(Op::Union, Vec::new(), output.iter().map(Expr::ty).collect());
        let first = Select { steps: before.to_vec(), output, ..select.clone() };
        let matches = Part::new(self.collect(&like, &first, &parts[..negated])?, false);
        let second = Select { atoms: vec![carried], steps: after.to_vec(), ..select.clone() };
        self.join(&second, &[&[matches], &parts[negated..]].concat(), meet)
    }

    /// The sum over all workers of each count.
    pub(super) fn totals(&self, mut counts: Vec<usize>) -> Result<Vec<usize>> {
        for theirs in self
            .mesh
            .all_gather(counts.clone())?
            .iter()
            .enumerate()
            .filter(|(node, _)| *node != self.mesh.index)
        {
            counts.iter_mut().zip(theirs.1).for_each(|(total, count)| *total = total.saturating_add(*count));
        }
        Ok(counts)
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

/// The place among the steps, and the terms, of each negation.
fn negations(select: &Select) -> impl Iterator<Item = (usize, &[Option<usize>])> {
    select.steps.iter().enumerate().filter_map(|(place, step)| match step {
        Step::Absent(terms) => Some((place, &terms[..])),
        _ => None,
    })
}

/// A negation with no variable only asks whether its table has a row, so one from each worker will do.
fn without_idle_rows(select: &Select, parts: &[Rc<Part>]) -> Result<Vec<Rc<Part>>> {
    let mut parts = parts.to_vec();
    for (part, (_, terms)) in parts[select.atoms.len()..].iter_mut().zip(negations(select)) {
        if terms.iter().all(Option::is_none) {
            let rows = part.rows.batch()?;
            *part = Part::new(rows.slice(0..rows.rows.min(1)).into(), false);
        }
    }
    Ok(parts)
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
        let negated =
            negations(select).map(|(_, terms)| terms.iter().position(|&term| term == Some(variable)));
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
