//! A recursion in dependency order: each key is computed once, after all the keys that it reads.
//!
//! A positive recursion on keys alone finds those that may have a row. Each rule's matches on them are
//! the edges of a dependency graph, whose heights put the keys in waves.

mod columns;
mod distributed;
mod graph;
mod matches;
mod split;
mod waves;

use std::sync::Arc;

use self::columns::Columns;
pub(super) use self::distributed::run_distributed;
use self::graph::Dependencies;
use self::split::{Split, or_zero};
use super::rounds::{Rounds, load};
use super::{Member, Program, Rule, dictionaries, in_parts};
use crate::error::{Error, Result};
use crate::exec::partition::Outcome;
use crate::exec::{Peers, Relation};
use crate::limits::Limits;
use crate::plan::{Expr, Reduction};
use crate::storage::{Batch, Column, Dictionary, Type, Value};

/// Where only values may end the search for keys, it stops after this many rounds, and then twice as many.
const FIRST_ROUNDS: usize = 16;

/// What all the parts of a recursion share.
struct Ordered<'a> {
    members: &'a [Member<'a>],
    columns: Columns,
    rules: Vec<Split>,
    /// For each column of each member.
    dictionaries: Vec<Vec<Option<Arc<Dictionary>>>>,
    /// Of the table of each member's keys.
    key_shapes: Vec<(Reduction, Vec<Type>)>,
    wording: Wording<'a>,
    limits: &'a Limits,
}

/// What to say of a cycle.
#[derive(Clone, Copy)]
pub(super) struct Wording<'a> {
    /// Of the first members. The program has no name for the others.
    pub tables: &'a [Arc<str>],
    pub help: &'a str,
}

/// The `seeds` are not reduced.
pub(super) fn run(
    members: &[Member],
    rules: &[Rule],
    seeds: &[Batch],
    wording: Wording,
    limits: &Limits,
) -> Result<Vec<Relation>> {
    let ordered = Ordered::new(members, rules, seeds, wording, None, limits)?;
    let mut key_rules = ordered.key_rules();
    let mut most_rounds = usize::MAX;
    if ordered.needs_values_to_end() {
        most_rounds = FIRST_ROUNDS;
        key_rules.iter_mut().for_each(|rule| rule.checks.clear());
    }
    let key_members = ordered.key_members();
    let program = Program::new(&key_members, &key_rules, &ordered.keys_of(seeds), false, limits)?;

    let is_early = |carried: &[usize]| ordered.columns.are_all_early(carried);
    in_parts(members, rules, seeds, &program, is_early, &|seeds, threads, expected| {
        let (seed_keys, mut rounds, mut known) = (ordered.keys_of(seeds), most_rounds, 0);
        loop {
            let keys =
                Rounds::new(&program, threads, expected).at_most(rounds).solve(&seed_keys, None)?.results;
            let graph = Dependencies::new(&ordered, seeds, keys, threads)?;
            match waves::run(&ordered, &graph, threads)? {
                Some(results) => return Ok(Outcome { load: load(graph.keys(), graph.waves), results }),
                None if graph.keys() > known => (rounds, known) = (rounds.saturating_mul(2), graph.keys()),
                None => {
                    return Err(Error::evaluation("a function gave two answers for one key of a recursion"));
                }
            }
        }
    })
}

/// Whether these columns, one for each member, are all part of the keys.
pub(super) fn are_in_keys(members: &[Member], rules: &[Rule], columns: &[usize]) -> bool {
    Columns::of(members, rules).are_all_early(columns)
}

impl<'a> Ordered<'a> {
    fn new(
        members: &'a [Member],
        rules: &[Rule],
        seeds: &[Batch],
        wording: Wording<'a>,
        peers: Option<&dyn Peers>,
        limits: &'a Limits,
    ) -> Result<Self> {
        let columns = Columns::of(members, rules);
        let splits =
            rules.iter().map(|rule| Split::new(rule, &columns, peers, limits)).collect::<Result<_>>()?;
        let key_shape = |(index, member): (usize, &Member)| {
            let [key, _] = columns.split(index, member.schema.iter().map(Expr::blank));
            let schema = Vec::from_iter(or_zero(key).iter().map(Expr::ty));
            (Reduction::distinct(schema.len()), schema)
        };
        let (key_shapes, dictionaries) =
            (members.iter().enumerate().map(key_shape).collect(), dictionaries(rules, seeds)?);
        Ok(Self { members, columns, rules: splits, dictionaries, key_shapes, wording, limits })
    }

    /// Those of the recursion on keys alone.
    fn key_members(&self) -> Vec<Member<'_>> {
        let shapes = self.key_shapes.iter().zip(self.members);
        shapes.map(|((reduction, schema), member)| Member::empty(reduction, schema, &member.origin)).collect()
    }

    fn key_rules(&self) -> Vec<Rule> {
        self.rules.iter().map(|split| split.keys.clone()).collect()
    }

    /// Whether that recursion might go on for ever, where values end the real one.
    fn needs_values_to_end(&self) -> bool {
        self.rules.iter().any(Split::computes_keys) && self.rules.iter().any(|split| split.has_conditions)
    }

    /// The key of each row of each member.
    fn keys_of(&self, rows: &[Batch]) -> Vec<Batch> {
        rows.iter().enumerate().map(|(member, rows)| self.key_of(member, rows)).collect()
    }

    fn key_of(&self, member: usize, rows: &Batch) -> Batch {
        match self.columns.split(member, rows.columns.clone()) {
            [key, _] if key.is_empty() => Batch::new(vec![Column::repeat(&Value::Int(0), rows.rows)]),
            [key, _] => Batch::new(key),
        }
    }
}
