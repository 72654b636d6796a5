//! Distributed joins: the inputs are exchanged, and every worker then joins what it holds.
//!
//! Where the plan does not tell where the inputs lie, the workers measure them, and all choose the same
//! [`Strategy`]. Only a small input is simply broadcast.

mod cut;
mod hypercube;
mod layout;
mod lookup;
mod sizes;
mod sketch;
mod strategy;

use std::rc::Rc;

use self::layout::Route;
use self::strategy::Strategy;
use super::{Destination, Fragment, Node, Partition};
use crate::cluster::wire::nth_slice;
use crate::error::Result;
pub(super) use crate::exec::Repeats;
use crate::exec::{Context, LocalJoin, Peers, Relation};
use crate::limits::batch_bytes;
use crate::plan::{Op, Plan, Reduction, Select};
use crate::storage::{Batch, Type};

/// A join, and this worker's partition of each input.
#[derive(Clone, Copy)]
struct Join<'a> {
    select: &'a Select,
    parts: &'a [Rc<Partition>],
}

impl Join<'_> {
    /// The first column in which an input has `variable`.
    fn column_of(self, input: usize, variable: usize) -> Option<usize> {
        let Some(negation) = input.checked_sub(self.select.atoms.len()) else {
            return self.select.atoms[input].iter().position(|&term| term == variable);
        };
        self.select.negations().nth(negation)?.1.iter().position(|&term| term == Some(variable))
    }

    /// The variables that an atom shares with another input.
    fn shared_variables(self) -> Vec<usize> {
        let is_shared = |&variable: &usize| {
            let mut inputs = (0..self.parts.len()).filter(|&input| self.column_of(input, variable).is_some());
            inputs.next().is_some_and(|first| first < self.select.atoms.len()) && inputs.next().is_some()
        };
        (0..self.select.variables.len()).filter(is_shared).collect()
    }

    /// Each input that has a shared variable, its column, and that variable.
    fn keys(self) -> Vec<(usize, usize, usize)> {
        let of_variable = |variable| {
            let key = move |input| Some((input, self.column_of(input, variable)?, variable));
            (0..self.parts.len()).filter_map(key)
        };
        self.shared_variables().into_iter().flat_map(of_variable).collect()
    }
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
        self.run_join(select, parts, repeats, &mut |select, inputs| {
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

    /// See [`Peers::join`].
    pub(super) fn run_join(
        &self,
        select: &Select,
        parts: &[Rc<Partition>],
        repeats: Repeats,
        local_join: &mut LocalJoin,
    ) -> Result<()> {
        let joins_here = self.is_first() || !select.atoms.is_empty();
        let mut join_here = |inputs| if joins_here { local_join(select, inputs) } else { Ok(()) };
        if parts.len() == select.atoms.len() && parts.len() <= 1 {
            return join_here(parts.iter().map(|part| part.rows.clone()).collect());
        }
        let join = Join { select, parts: &shrink_existence_tests(select, parts)? };
        match self.choose_strategy(join)? {
            Strategy::Routes(routes) => {
                let inputs = (0..routes.len()).map(|input| self.routed(join, &routes, input));
                self.stream(inputs.collect::<Result<_>>()?, &routes, &mut join_here)
            }
            Strategy::Hypercube(cube) => {
                let inputs = (0..parts.len()).map(|input| self.send_to_cells(join, &cube, input));
                join_here(inputs.collect::<Result<_>>()?)
            }
            Strategy::Cut(cut) => self.join_in_two(join, &cut, repeats, local_join),
        }
    }

    /// The rows of an input that its route brings here. One that is streamed has yet to move.
    fn routed(&self, join: Join, routes: &[Route], input: usize) -> Result<Relation> {
        let part = &join.parts[input];
        match routes[input] {
            Route::To(to) => self.fetch(part, to),
            Route::Lookup(lookup) => self.look_up(part, &join.parts[lookup.atom], lookup),
            Route::Blocks(_) => Ok(part.rows.clone()),
        }
    }

    /// Calls `local_join` with each combination of the blocks of those inputs that have any.
    fn stream(
        &self,
        inputs: Vec<Relation>,
        routes: &[Route],
        local_join: &mut dyn FnMut(Vec<Relation>) -> Result<()>,
    ) -> Result<()> {
        let streamed = |(input, route): (usize, &Route)| Some((input, route.blocks()?));
        let Some((input, blocks)) = routes.iter().enumerate().rev().find_map(streamed) else {
            return local_join(inputs);
        };
        let own = inputs[input].batch()?;
        (0..blocks).try_for_each(|block| {
            let mut inputs = inputs.clone();
            inputs[input] = self.send(&nth_slice(&own, block, blocks).into(), Destination::Everywhere)?;
            self.stream(inputs, &routes[..input], local_join)
        })
    }
}

fn shrink_existence_tests(select: &Select, parts: &[Rc<Partition>]) -> Result<Vec<Rc<Partition>>> {
    let shrunk = |(input, part): (usize, &Rc<Partition>)| {
        if select.only_tests_for_a_row(input) { part.witness() } else { Ok(part.clone()) }
    };
    parts.iter().enumerate().map(shrunk).collect()
}
