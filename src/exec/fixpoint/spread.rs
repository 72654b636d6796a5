//! A fixpoint on several machines.
//!
//! If it falls into many independent ones, each machine solves its share of them alone. Otherwise
//! all machines hold the members, and each joins them with its part of a rule's largest table.

use super::{Member, Operand, Rule, pivot, run};
use crate::error::Result;
use crate::exec::source::Source;
use crate::exec::{Peers, Relation};
use crate::limits::Limits;

/// With fewer seeds, such as a single source, it is the tables that are worth keeping apart.
const SEEDS_WORTH_SHARDING: usize = 64;

pub(in crate::exec) fn run_spread(
    mut members: Vec<Member>,
    mut rules: Vec<Rule>,
    peers: &dyn Peers,
    limits: &Limits,
) -> Result<Vec<Relation>> {
    let seeds = |member: &Member| Source::collect_all(&member.seeds, member.schema, limits);
    let seeds = members.iter().map(seeds).collect::<Result<Vec<_>>>()?;
    let are_many = peers.total(seeds.iter().map(|seed| seed.rows).sum())? >= SEEDS_WORTH_SHARDING;
    let pivots = pivot::candidates(&members, &rules).next().filter(|_| are_many);
    for (index, (member, seed)) in members.iter_mut().zip(seeds).enumerate() {
        let seed = match &pivots {
            Some(pivots) => peers.shard(&seed.into(), pivots[index])?,
            None => peers.replicate(&seed.into())?,
        };
        member.seeds = vec![Source::Rows(seed.batch()?)];
    }
    for rule in &mut rules {
        let stays = if pivots.is_some() { None } else { largest_table(rule, peers)? };
        for (index, operand) in rule.operands.iter_mut().enumerate() {
            if let (Operand::Fixed(part), false) = (operand, stays == Some(index)) {
                *part = peers.replicate(part)?;
            }
        }
    }
    if pivots.is_some() {
        return run(&members, &rules, None, limits);
    }
    let own =
        |(whole, member): (Relation, &Member)| Ok(peers.own_share(&whole.batch()?, member.reduction).into());
    run(&members, &rules, Some(peers), limits)?.into_iter().zip(&members).map(own).collect()
}

/// The atom with most rows, of those that read no member.
fn largest_table(rule: &Rule, peers: &dyn Peers) -> Result<Option<usize>> {
    let mut largest = None;
    for (atom, operand) in rule.operands[..rule.select.atoms.len()].iter().enumerate() {
        if let Operand::Fixed(part) = operand {
            largest = largest.max(Some((peers.total(part.len()?)?, atom)));
        }
    }
    Ok(largest.map(|(_, atom)| atom))
}
