//! Such a recursion on several machines.
//!
//! If it carries its source along, each machine solves some sources alone. Otherwise large tables stay partitioned.
//! The first machine takes what is small, and whatever only a view of the whole can judge, such as a cycle.

use super::{GROWING, HELP, ORDERED, Recursion};
use crate::attempt::{Attempt, OrDecline, decline, require, settle, speculate};
use crate::error::Result;
use crate::exec::fixpoint::distributed::with_tables;
use crate::exec::fixpoint::ordered::{self, Wording};
use crate::exec::fixpoint::{Operand, Rule, carried};
use crate::exec::{Destination, Peers, Relation};
use crate::storage::Batch;

/// With fewer seeds, a copy of the tables on every machine does not pay.
const SEEDS_WORTH_SHARING: usize = 16;

/// This machine's part of each member, and the name of the method.
type Solved = (Vec<Relation>, &'static str);

impl Recursion<'_> {
    /// This machine's part of each member, and the method with where it ran.
    pub fn solve_on_cluster(&self, peers: &dyn Peers) -> Result<(Vec<Relation>, String)> {
        let seeds = peers.total(self.seeds.iter().map(|seeds| seeds.rows).sum())?;
        let tables = self.rules.iter().flat_map(|rule| &rule.operands).filter_map(Operand::table);
        let rows = seeds + peers.total(tables.map(Relation::len).sum::<Result<_>>()?)?;
        if seeds >= SEEDS_WORTH_SHARING
            && let Ok((results, method)) = settle(self.by_source(peers))?
        {
            return Ok((results, format!("{method}, with the sources shared out")));
        }
        let partitioned =
            if peers.is_small(rows) { decline("its tables are small") } else { self.partitioned(peers) };
        match settle(partitioned)? {
            Ok((results, method)) => Ok((results, format!("{method}, partitioned"))),
            Err(reason) => {
                let (results, method) = self.on_first(peers)?;
                Ok((results, format!("{method}, on the first node, as {}", reason.0)))
            }
        }
    }

    fn by_source(&self, peers: &dyn Peers) -> Attempt<Solved> {
        let is_key = |columns: &Vec<usize>| ordered::are_in_keys(self.members, &self.rules, columns);
        let columns =
            carried::candidates(self.members, &self.rules).find(is_key).or_decline("it carries no source")?;
        let seeds = Vec::from_iter(self.seeds.iter().cloned().map(Relation::from));
        let tables =
            Vec::from_iter(self.rules.iter().flat_map(|rule| rule.tables_by_source(columns[rule.head])));
        let whole =
            Vec::from_iter(tables.iter().filter(|(_, source)| source.is_none()).map(|(table, _)| *table));
        require(peers.may_hold(&whole)?, "its tables do not fit on one node")?;

        let by_source = tables.iter().filter_map(|&(table, source)| Some((table, source?)));
        let mut dealt = peers.deal(&Vec::from_iter(seeds.iter().zip(columns).chain(by_source)))?.into_iter();
        let seeds = dealt.by_ref().take(seeds.len()).map(|seeds| seeds.batch()).collect::<Result<_>>()?;
        let mut rules = self.rules.clone();
        let operands = rules.iter_mut().flat_map(|rule| &mut rule.operands).filter(|it| it.table().is_some());
        for (operand, (table, source)) in operands.zip(tables) {
            let own = source.and_then(|_| dealt.next());
            *operand = Operand::Fixed(own.map_or_else(|| peers.send(table, Destination::Everywhere), Ok)?);
        }
        let share = Self { rules, seeds, ..*self };
        // One term of the wrong sign puts all sources in dependency order.
        let grown = speculate(peers.agreed(share.grow(None)))?.ok();
        match (peers.total(grown.is_none().into())?, grown) {
            (0, Some(results)) => Ok((results, GROWING)),
            _ => Ok((speculate(peers.agreed(share.order(HELP)))?, ORDERED)),
        }
    }

    fn partitioned(&self, peers: &dyn Peers) -> Attempt<Solved> {
        if self.growth.is_some() {
            let seeds =
                self.moved_seeds(peers, |member| Destination::of_groups(self.members[member].reduction))?;
            // A part of a sum may overflow where the whole does not.
            if let Ok(results) =
                speculate(Self { rules: self.rules.clone(), seeds, ..*self }.grow(Some(peers)))?
            {
                return Ok((results, GROWING));
            }
        }
        let wording = Wording { tables: self.tables, help: HELP };
        Ok((
            ordered::run_distributed(self.members, &self.rules, &self.seeds, wording, peers, self.limits)?,
            ORDERED,
        ))
    }

    fn on_first(&self, peers: &dyn Peers) -> Result<Solved> {
        let seeds = self.moved_seeds(peers, |_| Destination::First)?;
        let whole = Self {
            rules: with_tables(&self.rules, |part| peers.send(part, Destination::First))?,
            seeds,
            ..*self
        };
        let nothing =
            || Ok((self.members.iter().map(|member| Relation::empty(member.schema)).collect(), ORDERED));
        let (results, method) = if peers.is_first() { whole.solve() } else { nothing() }?;
        Ok((results, if peers.total((method == GROWING).into())? > 0 { GROWING } else { ORDERED }))
    }

    fn moved_seeds(&self, peers: &dyn Peers, to: impl Fn(usize) -> Destination) -> Result<Vec<Batch>> {
        let moved = |(member, seeds): (usize, &Batch)| peers.send(&seeds.clone().into(), to(member))?.batch();
        self.seeds.iter().enumerate().map(moved).collect()
    }
}

impl Rule {
    /// Each table that it reads, and the column of that with the source, which its head has in `column`.
    fn tables_by_source(&self, column: usize) -> impl Iterator<Item = (&Relation, Option<usize>)> {
        let source = self.select.output[column].as_variable();
        self.operands.iter().zip(self.select.input_variables()).filter_map(move |(operand, terms)| {
            Some((operand.table()?, terms.iter().position(|&term| term.is_some() && term == source)))
        })
    }
}
