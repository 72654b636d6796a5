//! A recursion in dependency order: each key is computed once, after all the keys that it reads.
//!
//! A positive recursion on keys alone finds those that may have a row. Each rule's matches on them are
//! the edges of a dependency graph, whose heights put the keys in waves.

mod columns;
mod graph;
mod split;
mod waves;

use std::sync::Arc;

use self::columns::Columns;
use self::graph::Dependencies;
use self::split::{Split, or_zero};
use super::rounds::{Rounds, load};
use super::{Member, Program, Rule, dictionaries, in_parts};
use crate::error::{Error, Result};
use crate::exec::Relation;
use crate::exec::partition::Outcome;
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
    let columns = Columns::of(members, rules);
    let splits = rules.iter().map(|rule| Split::new(rule, &columns, limits)).collect::<Result<Vec<_>>>()?;
    let mut key_rules = Vec::from_iter(splits.iter().map(|split| split.keys.clone()));
    let mut most_rounds = usize::MAX;
    if splits.iter().any(Split::computes_keys) && splits.iter().any(|split| split.has_conditions) {
        most_rounds = FIRST_ROUNDS;
        key_rules.iter_mut().for_each(|rule| rule.checks.clear());
    }
    let dictionaries = dictionaries(rules, seeds)?;
    let ordered = Ordered { members, columns, rules: splits, dictionaries, wording, limits };

    let key_of = |(index, member): (usize, &Member)| {
        let [key, _] = ordered.columns.split(index, member.schema.iter().map(Expr::blank));
        let schema = Vec::from_iter(or_zero(key).iter().map(Expr::ty));
        (Reduction::distinct(schema.len()), schema)
    };
    let shapes: Vec<(Reduction, Vec<Type>)> = members.iter().enumerate().map(key_of).collect();
    let key_members = Vec::from_iter(
        shapes
            .iter()
            .zip(members)
            .map(|((reduction, schema), it)| Member::empty(reduction, schema, &it.origin)),
    );
    let program = Program::new(&key_members, &key_rules, &ordered.keys_of(seeds), false, limits)?;

    let is_early = |carried: &[usize]| {
        carried.iter().enumerate().all(|(member, &at)| ordered.columns.are_early(member)[at])
    };
    in_parts(members, rules, seeds, &program, is_early, &|seeds, threads, expected| {
        let (seed_keys, mut rounds, mut known) = (ordered.keys_of(seeds), most_rounds, 0);
        loop {
            let keys =
                Rounds::new(&program, threads, expected).at_most(rounds).solve(&seed_keys, None)?.results;
            let graph = Dependencies::new(&ordered, seeds, &seed_keys, keys, threads)?;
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

impl Ordered<'_> {
    /// The key of each row of each member.
    fn keys_of(&self, rows: &[Batch]) -> Vec<Batch> {
        let key = |(member, rows): (usize, &Batch)| match self.columns.split(member, rows.columns.clone()) {
            [key, _] if key.is_empty() => Batch::new(vec![Column::repeat(&Value::Int(0), rows.rows)]),
            [key, _] => Batch::new(key),
        };
        rows.iter().enumerate().map(key).collect()
    }
}
