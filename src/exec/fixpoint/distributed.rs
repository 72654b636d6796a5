//! A fixpoint on several machines.
//!
//! If its tables are small and it falls into many independent ones, each machine solves its share of
//! those alone. If all of it is small, one machine does. Otherwise the members are sharded like any
//! table, and the machines run each round's joins together.

use super::{Member, Operand, Rule, carried, run};
use crate::error::{ErrorKind, Result};
use crate::exec::Destination::{self, Everywhere, First, OwnerOf};
use crate::exec::source::Source;
use crate::exec::{Peers, Relation};
use crate::limits::Limits;

/// With fewer seeds, such as a single source, most machines would have nothing to do.
const SEEDS_WORTH_SHARDING: usize = 64;

pub(super) fn run_distributed(
    mut members: Vec<Member>,
    rules: Vec<Rule>,
    peers: &dyn Peers,
    limits: &Limits,
) -> Result<Vec<Relation>> {
    let seeds =
        |member: &Member| Source::collect_all(&member.seeds, member.schema, limits).map(Relation::from);
    let seeds = members.iter().map(seeds).collect::<Result<Vec<_>>>()?;
    let seed_rows = peers.total(seeds.iter().map(Relation::len).sum::<Result<_>>()?)?;
    let tables = rules.iter().flat_map(Rule::tables);
    let are_small = peers.is_small(peers.total(tables.map(Relation::len).sum::<Result<_>>()?)?);
    let columns = carried::candidates(&members, &rules).next().filter(|_| seed_rows >= SEEDS_WORTH_SHARDING);

    if let Some(columns) = columns.filter(|_| are_small) {
        set_seeds(&mut members, |index, _| peers.send(&seeds[index], OwnerOf(columns[index])))?;
        return run(&members, &with_tables(&rules, |part| peers.send(part, Everywhere))?, None, limits);
    }
    if are_small && peers.is_small(seed_rows) {
        set_seeds(&mut members, |index, _| peers.send(&seeds[index], First))?;
        let rules = with_tables(&rules, |part| peers.send(part, First))?;
        if let Some(results) = run_on_first(&members, &rules, peers)? {
            return Ok(results);
        }
    }
    set_seeds(&mut members, |index, member| {
        peers.send(&seeds[index], Destination::of_groups(member.reduction))
    })?;
    drop(seeds);
    run(&members, &rules, Some(peers), limits)
}

/// `None` if the results turn out not to be small.
fn run_on_first(members: &[Member], rules: &[Rule], peers: &dyn Peers) -> Result<Option<Vec<Relation>>> {
    let outcome = match peers.is_first() {
        true => run(members, rules, None, &peers.small_limits()),
        false => Ok(members.iter().map(|member| Relation::empty(member.schema)).collect()),
    };
    let outcome = match outcome {
        Err(error) if error.kind() == ErrorKind::Memory => None,
        outcome => Some(outcome?),
    };
    Ok((peers.total(outcome.is_none().into())? == 0).then_some(outcome).flatten())
}

fn set_seeds(members: &mut [Member], seeds: impl Fn(usize, &Member) -> Result<Relation>) -> Result<()> {
    for (index, member) in members.iter_mut().enumerate() {
        member.seeds = vec![Source::Rows(seeds(index, member)?.batch()?)];
    }
    Ok(())
}

pub(super) fn with_tables(
    rules: &[Rule],
    moved: impl Fn(&Relation) -> Result<Relation>,
) -> Result<Vec<Rule>> {
    let mut rules = rules.to_vec();
    for operand in rules.iter_mut().flat_map(|rule| &mut rule.operands) {
        if let Operand::Fixed(part) = operand {
            *part = moved(part)?;
        }
    }
    Ok(rules)
}

impl Rule {
    /// The operands that are no members.
    pub(super) fn tables(&self) -> impl Iterator<Item = &Relation> {
        self.operands.iter().filter_map(Operand::table)
    }
}
