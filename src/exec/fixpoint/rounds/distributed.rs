//! A round on several machines, each of which has its own groups of the members.

use super::super::{Operand, Program, Variant};
use super::Rounds;
use crate::error::Result;
use crate::exec::keys::Sharding;
use crate::exec::reduce::Shards;
use crate::exec::select::{Input, Pipeline, Threads};
use crate::exec::{Destination, DistributedJoin, Peers, Relation};
use crate::plan::blame;

pub(super) struct DistributedRounds<'a> {
    peers: &'a dyn Peers,
    /// For each variant of a rule.
    joins: Vec<Box<DistributedJoin<'a>>>,
    /// Whether each member has changed on any machine.
    has_changed: Vec<bool>,
}

impl<'a> DistributedRounds<'a> {
    pub fn new(program: &'a Program, peers: &'a dyn Peers) -> Self {
        let joins = program.variants.iter().map(|variant| variant.rule.distributed_join(peers)).collect();
        Self { peers, joins, has_changed: Vec::new() }
    }

    /// The first member that the last round changed, on any machine.
    pub fn first_changed(&mut self, rounds: &Rounds) -> Result<Option<usize>> {
        let has_changed =
            rounds.states.iter().map(|state| Ok(self.peers.total(state.delta.is_some().into())? > 0));
        self.has_changed = has_changed.collect::<Result<_>>()?;
        Ok(self.has_changed.iter().position(|&has_changed| has_changed))
    }

    /// Combines what the rules give here, and hands each group to the machine that has it.
    pub fn derive(&self, rounds: &Rounds) -> Result<()> {
        let Program { members, layouts, variants, .. } = rounds.program;
        let derived_rows: Vec<Shards> =
            layouts.iter().map(|layout| Shards::new(layout, Sharding::for_threads(), 0)).collect();
        let is_due = |variant: &Variant| {
            variant.delta.map_or(rounds.round == 0, |(_, member)| self.has_changed[member])
        };
        let derived = variants.iter().zip(&self.joins).filter(|(variant, _)| is_due(variant)).try_for_each(
            |(variant, join)| {
                emit(rounds, variant, join, &derived_rows[variant.rule.head])
                    .map_err(blame(&variant.rule.origin))
            },
        );
        // The others hear of a failure in their next exchange, which at the latest is the one below.
        derived.or_else(|error| self.peers.agree(Err(error)))?;
        for (index, (derived_rows, member)) in derived_rows.into_iter().zip(*members).enumerate() {
            let to = Destination::of_groups(member.reduction);
            rounds.insert(index, &self.peers.send(&derived_rows.finish()?.into(), to)?.batch()?)?;
        }
        Ok(())
    }
}

fn emit(
    rounds: &Rounds,
    Variant { rule, delta, .. }: &Variant,
    join: &DistributedJoin,
    derived_rows: &Shards,
) -> Result<()> {
    let (Program { members, limits, .. }, first) = (rounds.program, delta.map(|(atom, _)| atom));
    let part = |(atom, operand): (usize, &Operand)| {
        let &Operand::Member(index) = operand else { return None };
        let (state, member) = (&rounds.states[index], &members[index]);
        let latest = || Ok(state.delta.clone().unwrap_or_else(|| Relation::empty(member.schema)));
        Some(if Some(atom) == first {
            latest()
        } else {
            member.merger(limits).merge(&state.runs).map(Relation::from)
        })
    };
    join(rule.operands.iter().enumerate().filter_map(part).collect::<Result<_>>()?, &mut |select, inputs| {
        let inputs: Vec<Input> = inputs.iter().map(Input::fixed).collect();
        let pipeline = match first.filter(|_| select.atoms == rule.select.atoms) {
            Some(atom) => Pipeline::plan_from(atom, select, &inputs, true, limits)?,
            None => Pipeline::plan(select, &inputs, true, limits)?,
        };
        pipeline.stream(&inputs, Threads::All, limits, &|batch| rule.emit(&batch, derived_rows))
    })
}
