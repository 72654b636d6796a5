//! A round on several machines, each of which has its own groups of the members.

use std::rc::Rc;

use super::super::{Operand, Program, Variant};
use super::Rounds;
use super::versions::Versions;
use crate::error::Result;
use crate::exec::keys::Sharding;
use crate::exec::reduce::Shards;
use crate::exec::select::{Input, Pipeline, Threads};
use crate::exec::{Destination, Partition, Peers, Relation, Repeats};
use crate::plan::blame;

pub(super) struct DistributedRounds<'a> {
    peers: &'a dyn Peers,
    /// For each variant of a rule, the operands that are no members.
    tables: Vec<Vec<Rc<Partition>>>,
    members: Vec<Versions<'a>>,
}

impl<'a> DistributedRounds<'a> {
    pub fn new(program: &'a Program, peers: &'a dyn Peers) -> Self {
        let Program { variants, members, is_read_whole, limits, .. } = program;
        // A rule's variants share its tables, so that each moves only once.
        let of_rule = |variants: &[Variant]| {
            let tables = variants[0].rule.tables().map(|rows| Partition::new(rows.clone(), true));
            vec![Vec::from_iter(tables); variants.len()]
        };
        let tables = variants.chunk_by(|a, b| std::ptr::eq(a.rule, b.rule)).flat_map(of_rule).collect();
        let members =
            members.iter().zip(is_read_whole).map(|(member, &whole)| Versions::new(member, whole, limits));
        Self { peers, tables, members: members.collect() }
    }

    /// Takes in the deltas, and gives the first member that has one on any machine.
    pub fn first_changed(&mut self, rounds: &Rounds) -> Result<Option<usize>> {
        let rows = rounds.states.iter().map(|state| state.delta.as_ref().map_or(Ok(0), Relation::len));
        let totals = self.peers.totals(rows.collect::<Result<_>>()?)?;
        for ((member, state), rows) in self.members.iter_mut().zip(&rounds.states).zip(totals) {
            member.advance(state.delta.clone(), rows, self.peers)?;
        }
        Ok(self.members.iter().position(|member| member.has_changed))
    }

    /// Combines what the rules give here, and hands each group to the machine that has it.
    pub fn derive(&self, rounds: &Rounds) -> Result<()> {
        let Program { members, layouts, variants, .. } = rounds.program;
        let derived_rows: Vec<Shards> =
            layouts.iter().map(|layout| Shards::new(layout, Sharding::for_threads(), 0)).collect();
        let is_due = |variant: &Variant| {
            variant.delta.map_or(rounds.round == 0, |(_, member)| self.members[member].has_changed)
        };
        let derived = variants.iter().zip(&self.tables).filter(|(variant, _)| is_due(variant)).try_for_each(
            |(variant, tables)| {
                self.emit(rounds.program, variant, tables, &derived_rows[variant.rule.head])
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

    fn emit(
        &self,
        Program { members, limits, .. }: &Program,
        Variant { rule, delta, .. }: &Variant,
        tables: &[Rc<Partition>],
        derived_rows: &Shards,
    ) -> Result<()> {
        let (first, mut tables) = (delta.map(|(atom, _)| atom), tables.iter());
        let part = |(atom, operand): (usize, &Operand)| match *operand {
            Operand::Fixed(_) => tables.next().cloned(),
            Operand::Member(index) if Some(atom) == first => Some(self.members[index].delta.clone()),
            // An earlier variant has joined that atom's delta with this one.
            Operand::Member(index) if Some(atom) < first && members[index].key().is_none() => {
                Some(self.members[index].before.clone())
            }
            Operand::Member(index) => Some(self.members[index].whole.clone()),
        };
        let parts = Vec::from_iter(rule.operands.iter().enumerate().filter_map(part));
        let reduction = members[rule.head].reduction;
        let as_set = reduction.is_idempotent();
        self.peers.join(&rule.select, &parts, Repeats::under(reduction), &mut |select, inputs| {
            let inputs: Vec<Input> = inputs.iter().map(Input::fixed).collect();
            let pipeline = match first.filter(|_| select.atoms == rule.select.atoms) {
                Some(atom) => Pipeline::plan_from(atom, select, &inputs, as_set, limits)?,
                None => Pipeline::plan(select, &inputs, as_set, limits)?,
            };
            pipeline.stream(&inputs, Threads::All, limits, &|batch| rule.emit(&batch, derived_rows))
        })
    }
}
