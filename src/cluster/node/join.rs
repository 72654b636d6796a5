//! Distributed joins: each input is shuffled or broadcast, and every worker then joins what it holds.
//!
//! A large input is broadcast one block at a time, so that no worker holds all of it. That is wrong for a
//! negated input, and wasteful for a loop-invariant one, so such a join is cut into two joins.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::layout::Route;
use super::{Destination, Fragment, Node, Partition};
use crate::cluster::wire::nth_slice;
use crate::error::Result;
use crate::exec::{Context, LocalJoin, Peers, Relation};
use crate::limits::batch_bytes;
use crate::plan::{Expr, Op, Plan, Reduction, Select, Step};
use crate::storage::{Batch, Type};

/// What the reader of a join makes of a row that comes more than once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repeats {
    Counted,
    Ignored,
}

/// The atoms, and the number of steps, that make up the first of two joins.
struct Cut {
    atoms: Vec<usize>,
    steps: usize,
}

impl Node<'_> {
    /// The inputs of this worker's share of the join `plan`, if the plan alone tells where they have to be.
    pub(super) fn colocated_inputs(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        select: &Select,
    ) -> Result<Option<Vec<Relation>>> {
        let Some(places) = self.partitionings.colocation(plan, select) else { return Ok(None) };
        let parts = shrink_existence_tests(select, &self.parts(context, plan)?)?;
        parts.iter().zip(places).map(|(part, place)| self.fetch(part, place).map(Some)).collect()
    }

    /// This worker's partition of a join's result, with the schema and origin of `like`.
    pub(super) fn collect(
        &self,
        like: &Plan,
        select: &Select,
        parts: &[Rc<Partition>],
        repeats: Repeats,
    ) -> Result<Relation> {
        // Merging would turn -0 into 0, which a later step may tell apart.
        let merges_repeats = repeats == Repeats::Ignored && !like.schema.iter().any(Type::is_float);
        let mut results = Vec::new();
        let lease = self.limits.empty_lease();
        self.join(select, parts, repeats, &mut |select, inputs| {
            results.last().map_or(Ok(()), |rows: &Relation| lease.grow(batch_bytes(&rows.batch()?)))?;
            let mut join = Fragment::new(Op::Select(select.clone()), like, inputs);
            if merges_repeats {
                join = Fragment::new(Op::Reduce(Reduction::distinct(like.schema.len())), like, [join]);
            }
            self.run(join).map(|rows| results.push(rows))
        })?;
        if let [only] = &results[..] {
            return Ok(only.clone());
        }
        let batches = results.iter().map(Relation::batch).collect::<Result<Vec<_>>>()?;
        Ok(Batch::concat(&like.schema, &batches)?.into())
    }

    /// Calls `local_join` so that, over all calls on all workers, each match is found once.
    pub(super) fn join(
        &self,
        select: &Select,
        parts: &[Rc<Partition>],
        repeats: Repeats,
        local_join: &mut LocalJoin,
    ) -> Result<()> {
        let joins_here = self.mesh.index == 0 || !select.atoms.is_empty();
        if parts.len() == select.atoms.len() && parts.len() <= 1 {
            let inputs = parts.iter().map(|part| part.rows.clone()).collect();
            return if joins_here { local_join(select, inputs) } else { Ok(()) };
        }
        let parts = &shrink_existence_tests(select, parts)?;
        let routes = self.choose_layout(select, parts)?;
        if let Some(cut) = self.find_cut(select, parts, &routes) {
            return self.join_in_two(select, parts, &cut, repeats, local_join);
        }
        let resident = |(part, route): (&Rc<Partition>, &Route)| {
            if route.blocks > 1 { Ok(part.rows.clone()) } else { self.fetch(part, route.to) }
        };
        let inputs = parts.iter().zip(&routes).map(resident).collect::<Result<_>>()?;
        let blocks: Vec<usize> = routes.iter().map(|route| route.blocks).collect();
        self.stream(inputs, &blocks, &mut |inputs| {
            if joins_here { local_join(select, inputs) } else { Ok(()) }
        })
    }

    /// Calls `local_join` with each combination of the blocks of those inputs that have several.
    fn stream(
        &self,
        inputs: Vec<Relation>,
        blocks: &[usize],
        local_join: &mut dyn FnMut(Vec<Relation>) -> Result<()>,
    ) -> Result<()> {
        let Some(input) = blocks.iter().rposition(|&blocks| blocks > 1) else { return local_join(inputs) };
        let own = inputs[input].batch()?;
        (0..blocks[input]).try_for_each(|block| {
            let mut inputs = inputs.clone();
            inputs[input] =
                self.send(&nth_slice(&own, block, blocks[input]).into(), Destination::Everywhere)?;
            self.stream(inputs, &blocks[..input], local_join)
        })
    }

    fn find_cut(&self, select: &Select, parts: &[Rc<Partition>], routes: &[Route]) -> Option<Cut> {
        let atoms = 0..select.atoms.len();
        let mut negated = select.negations().zip(&routes[atoms.end..]);
        if let Some(((steps, _), _)) = negated.find(|(_, route)| route.blocks > 1) {
            return Some(Cut { atoms: atoms.collect(), steps });
        }
        // The small changing input is joined with one large table at a time, so that no invariant table is
        // broadcast in every pass.
        if atoms.len() < 3 || !atoms.clone().any(|atom| parts[atom].is_invariant && routes[atom].blocks > 1) {
            return None;
        }
        let size = |atom: &usize| routes[*atom].rows;
        let is_small_change = |atom: &usize| !parts[*atom].is_invariant && size(atom) <= self.small_rows();
        let first = atoms.clone().filter(is_small_change).min_by_key(size)?;
        let is_linked = |atom: &usize| {
            *atom != first
                && select.atoms[*atom].iter().any(|variable| select.atoms[first].contains(variable))
        };
        Some(Cut { atoms: vec![first, atoms.filter(is_linked).min_by_key(size)?], steps: 0 })
    }

    /// Finds the matches as far as the cut, and then joins those with the rest.
    fn join_in_two(
        &self,
        select: &Select,
        parts: &[Rc<Partition>],
        cut: &Cut,
        repeats: Repeats,
        local_join: &mut LocalJoin,
    ) -> Result<()> {
        let (before, after) = select.steps.split_at(cut.steps);
        let negated_before = select.negations().filter(|&(place, _)| place < cut.steps).count();
        let is_early = |input: usize| match input.checked_sub(select.atoms.len()) {
            Some(negation) => negation < negated_before,
            None => cut.atoms.contains(&input),
        };
        let half = |early: bool| {
            let inputs = (0..parts.len()).filter(|&input| is_early(input) == early);
            let atoms: Vec<_> = inputs.clone().filter_map(|input| select.atoms.get(input).cloned()).collect();
            (atoms, Vec::from_iter(inputs.map(|input| parts[input].clone())))
        };
        let ((early_atoms, early_parts), (mut atoms, mut parts)) = (half(true), half(false));
        let read = after.iter().flat_map(Step::reads).chain(select.output.iter().flat_map(Expr::variables));
        let read: Vec<usize> = read.chain(atoms.concat()).collect();
        let known = early_atoms.concat().into_iter().chain(before.iter().filter_map(Step::binds));
        let carried = BTreeSet::from_iter(known.filter(|variable| read.contains(variable)));

        let output: Vec<Expr> = carried.iter().map(|&variable| select.variable(variable)).collect();
        let like = Plan::new(Op::Union, Vec::new(), output.iter().map(Expr::ty).collect());
        let first = Select { atoms: early_atoms, steps: before.to_vec(), output, ..select.clone() };
        parts.insert(0, Partition::new(self.collect(&like, &first, &early_parts, repeats)?, false));
        atoms.insert(0, carried.into_iter().collect());
        self.join(&Select { atoms, steps: after.to_vec(), ..select.clone() }, &parts, repeats, local_join)
    }
}

fn shrink_existence_tests(select: &Select, parts: &[Rc<Partition>]) -> Result<Vec<Rc<Partition>>> {
    let shrunk = |(input, part): (usize, &Rc<Partition>)| {
        if select.only_tests_for_a_row(input) { part.witness() } else { Ok(part.clone()) }
    };
    parts.iter().enumerate().map(shrunk).collect()
}
