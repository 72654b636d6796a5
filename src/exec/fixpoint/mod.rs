//! Recursive rules, evaluated semi-naively.
//!
//! A round joins only the delta: the rows that the last one added or improved. It reads relations that
//! never change, and writes to tables that it never reads, so rounds are synchronous.

mod carried;
mod distributed;
mod divergence;
mod growing;
mod ordered;
mod overflow;
mod recursion;
mod rounding;
mod rounds;
mod setup;
mod sums;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use self::distributed::run_distributed;
use self::overflow::Guarded;
use self::rounds::Rounds;
pub(super) use self::setup::{evaluate, evaluate_recursion};
use self::sums::Sums;
use super::check::check;
use super::keys::Codec;
use super::partition::{Outcome, Partition};
use super::reduce::{self, Layout, Shards};
use super::runs::Merger;
use super::select::{self, Input, Pipeline, Threads};
use super::source::Source;
use super::{Peers, Relation};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::plan::{Expr, Origin, Reduction, Select, blame};
use crate::storage::{Batch, Dictionary, Type};

/// One of the relations that are defined together.
struct Member<'a> {
    reduction: &'a Reduction,
    schema: &'a [Type],
    seeds: Vec<Source>,
    /// If its rows are running totals, what picks the latest row of a key.
    latest: Option<Reduction>,
    origin: Option<Origin>,
}

/// A query that adds rows to the member `head`.
#[derive(Clone)]
struct Rule {
    head: usize,
    select: Select,
    operands: Vec<Operand>,
    /// Conditions that every row must meet, and what to say of one that does not.
    checks: Vec<(Expr, Arc<str>)>,
    origin: Option<Origin>,
}

#[derive(Clone)]
enum Operand {
    Fixed(Relation),
    Member(usize),
}

impl Operand {
    fn table(&self) -> Option<&Relation> {
        if let Self::Fixed(rows) = self { Some(rows) } else { None }
    }

    /// Its rows, given those of all `members`.
    fn rows<'a>(&'a self, members: &'a [Relation]) -> &'a Relation {
        match self {
            Self::Fixed(rows) => rows,
            Self::Member(member) => &members[*member],
        }
    }
}

/// The rules, planned once for all rounds and all parts.
struct Program<'a> {
    members: &'a [Member<'a>],
    layouts: Vec<Layout>,
    variants: Vec<Variant<'a>>,
    /// For each member, the variants that read its delta.
    readers: Vec<Vec<usize>>,
    /// Whether a rule joins each member with the delta of another atom, and so needs all of it.
    is_read_whole: Vec<bool>,
    only_shifts_values: bool,
    /// Tells an error in a rule from one in the recursion as a whole.
    rule_failed: AtomicBool,
    limits: &'a Limits,
}

/// A rule with one of its atoms reading a member's delta.
struct Variant<'a> {
    rule: &'a Rule,
    /// That atom and its member. A rule that reads no member runs in the first round only.
    delta: Option<(usize, usize)>,
    pipeline: Pipeline,
}

/// With `peers`, each machine has the groups that [`Peers::group`] gives it, and its part of the tables.
fn run(
    members: &[Member],
    rules: &[Rule],
    peers: Option<&dyn Peers>,
    limits: &Limits,
) -> Result<Vec<Relation>> {
    let reduced = |member: &Member| {
        reduce::reduce(member.reduction, member.schema, &member.seeds, limits).map_err(blame(&member.origin))
    };
    let seeds = members.iter().map(reduced).collect::<Result<Vec<_>>>()?;
    // Then improving a value that a rule reads always improves the one it gives by as much.
    let only_shifts_values = Sums::of(members, rules).is_some();
    let system = System { members, rules, seeds: &seeds, only_shifts_values, peers, limits };
    match Sums::that_may_drift(system)? {
        Some(sums) => rounding::solve(system, &sums),
        None => system.solve()?,
    }
}

/// A recursion with its seeds reduced.
#[derive(Clone, Copy)]
struct System<'a> {
    members: &'a [Member<'a>],
    rules: &'a [Rule],
    seeds: &'a [Batch],
    only_shifts_values: bool,
    peers: Option<&'a dyn Peers>,
    limits: &'a Limits,
}

/// The final relations, or the error that there are none because a cycle improves for ever.
type Settled = Result<Vec<Relation>>;

impl System<'_> {
    fn solve(self) -> Result<Settled> {
        let Self { members, rules, seeds, only_shifts_values, peers, limits } = self;
        let program = Program::new(members, rules, seeds, only_shifts_values, limits)?;
        let failure = match program.solve(rules, seeds, peers) {
            Err(error) if error.kind() != ErrorKind::Evaluation => return Err(error),
            Err(error) if program.rule_failed.load(Ordering::Relaxed) => error,
            settled => return Ok(settled),
        };
        // The guards cost time in every round, so they go in only once they may be needed.
        let Some(guarded) = Guarded::new(members, rules) else { return Err(failure) };
        let program = Program::new(members, &guarded.rules, seeds, only_shifts_values, limits)?;
        let results = program.solve(rules, seeds, peers)?;
        guarded.judge(&results, peers, limits)?;
        Ok(Ok(results))
    }
}

impl Rule {
    /// Each atom that reads a member, and that member.
    fn recursive_atoms(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.select.atoms.len()).filter_map(|atom| match self.operands[atom] {
            Operand::Member(member) => Some((atom, member)),
            Operand::Fixed(_) => None,
        })
    }

    /// Each member that is joined or negated, and the variable that each of its columns is matched with.
    fn reads(&self) -> impl Iterator<Item = (usize, Vec<Option<usize>>)> {
        self.operands.iter().zip(self.select.input_variables()).filter_map(|(operand, variables)| {
            if let Operand::Member(member) = *operand { Some((member, variables)) } else { None }
        })
    }

    fn emit(&self, rows: &Batch, head: &Shards) -> Result<()> {
        let types = self.origin.as_ref().and_then(|origin| origin.types.as_deref()).unwrap_or_default();
        self.checks.iter().try_for_each(|(condition, message)| check(condition, message, rows, types))?;
        head.insert(rows)
    }

    fn inputs<'a>(&'a self, member: impl Fn(usize, usize) -> Input<'a>) -> Vec<Input<'a>> {
        let input = |(atom, operand): (usize, &'a Operand)| match operand {
            Operand::Fixed(relation) => Input::fixed(relation),
            Operand::Member(index) => member(atom, *index),
        };
        self.operands.iter().enumerate().map(input).collect()
    }
}

impl<'a> Member<'a> {
    fn empty(reduction: &'a Reduction, schema: &'a [Type], origin: &Option<Origin>) -> Self {
        Self { reduction, schema, seeds: Vec::new(), latest: None, origin: origin.clone() }
    }

    /// The columns on which a later row replaces an earlier one, if any row can be replaced.
    fn key(&self) -> Option<usize> {
        (!self.reduction.folds.is_empty()).then_some(self.reduction.keys)
    }

    /// For the deltas of its rounds, which repeat a key only to replace its row.
    fn merger(&'a self, limits: &'a Limits) -> Merger<'a> {
        let reduction = self.key().map(|_| self.latest.as_ref().unwrap_or(self.reduction));
        Merger { reduction, schema: self.schema, limits }
    }
}

impl<'a> Program<'a> {
    fn new(
        members: &'a [Member],
        rules: &'a [Rule],
        seeds: &[Batch],
        only_shifts_values: bool,
        limits: &'a Limits,
    ) -> Result<Self> {
        let others = members.iter().filter(|member| member.latest.is_none());
        let mut folds = others.flat_map(|member| &member.reduction.folds);
        let mut negated = rules.iter().flat_map(|rule| &rule.operands[rule.select.atoms.len()..]);
        if folds.any(|fold| fold.extreme().is_none())
            || negated.any(|input| matches!(input, Operand::Member(_)))
        {
            return Err(Error::program(
                "a recursion may go through `min` and `max`, but no other aggregate or negation",
            ));
        }
        let (mut variants, mut is_read_whole) = (Vec::new(), vec![false; members.len()]);
        let mut readers = vec![Vec::new(); members.len()];
        for rule in rules {
            let inputs = rule.inputs(|_, member| Input { runs: &[], key: members[member].key() });
            let atoms: Vec<_> = rule.recursive_atoms().collect();
            let as_set = members[rule.head].reduction.is_idempotent();
            if atoms.is_empty() {
                variants.push(Variant {
                    rule,
                    delta: None,
                    pipeline: Pipeline::plan(&rule.select, &inputs, as_set, limits)?,
                });
            }
            for &(atom, member) in &atoms {
                readers[member].push(variants.len());
                is_read_whole[member] |= atoms.len() > 1;
                let pipeline = Pipeline::plan_from(atom, &rule.select, &inputs, as_set, limits)?;
                variants.push(Variant { rule, delta: Some((atom, member)), pipeline });
            }
        }
        let layout = |(member, dictionaries): (&Member, _)| {
            Layout::new(member.reduction, member.schema, dictionaries, limits)
        };
        let layouts = members.iter().zip(dictionaries(rules, seeds)?).map(layout).collect::<Result<_>>()?;
        Ok(Self {
            members,
            layouts,
            variants,
            readers,
            is_read_whole,
            only_shifts_values,
            rule_failed: false.into(),
            limits,
        })
    }

    fn solve(&self, rules: &[Rule], seeds: &[Batch], peers: Option<&dyn Peers>) -> Result<Vec<Relation>> {
        if peers.is_some() {
            let results = Rounds::new(self, Threads::All, 0).solve(seeds, peers)?.results;
            return Ok(results.into_iter().map(Relation::from).collect());
        }
        in_parts(self.members, rules, seeds, self, |_| true, &|seeds, threads, expected| {
            Rounds::new(self, threads, expected).solve(seeds, None)
        })
    }

    fn prepare(&self) -> Result<()> {
        self.variants.iter().try_for_each(|Variant { rule, pipeline, .. }| {
            pipeline.prepare(&rule.inputs(|_, _| Input { runs: &[], key: None }), self.limits)
        })
    }
}

/// Runs a recursion, given a part's seeds, the threads that are free for it and the rows to expect.
type Solve<'a> = dyn Fn(&[Batch], Threads, usize) -> Result<Outcome> + Sync + 'a;

/// Solves a recursion a part at a time, if it carries a column along that `may_cut` accepts, and otherwise whole.
fn in_parts(
    members: &[Member],
    rules: &[Rule],
    seeds: &[Batch],
    program: &Program,
    may_cut: impl Fn(&[usize]) -> bool,
    solve: &Solve,
) -> Result<Vec<Relation>> {
    let limits = program.limits;
    let partitions = carried::candidates(members, rules)
        .filter(|columns| may_cut(columns))
        .map(|columns| Partition::new(seeds, &columns, limits));
    let partitions = partitions.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    let results = match partitions.max_by_key(Partition::values) {
        None => solve(seeds, Threads::All, 0)?.results,
        Some(partition) => {
            program.prepare()?;
            let solve = |seeds: &[Batch], expected| solve(seeds, Threads::One, expected);
            let schemas: Vec<&[Type]> = members.iter().map(|member| member.schema).collect();
            partition.map(&schemas, limits, solve).map_err(blame(&members[0].origin))?
        }
    };
    Ok(results.into_iter().map(Relation::from).collect())
}

/// For each column of each member, a dictionary that its seeds or its rules code it by.
fn dictionaries(rules: &[Rule], seeds: &[Batch]) -> Result<Vec<Vec<Option<Arc<Dictionary>>>>> {
    let of_seed = |seed: &Batch| seed.columns.iter().map(Codec::dictionary_of).collect::<Vec<_>>();
    let mut known: Vec<_> = seeds.iter().map(of_seed).collect();
    let mut is_spreading = true;
    while std::mem::take(&mut is_spreading) {
        for rule in rules {
            for column in 0..rule.select.output.len() {
                let found =
                    select::output_dictionary(&rule.select, column, |atom, at| match &rule.operands[atom] {
                        Operand::Fixed(relation) => select::dictionary(relation, at),
                        Operand::Member(member) => Ok(known[*member][at].clone()),
                    })?;
                if let (unknown @ None, Some(_)) = (&mut known[rule.head][column], &found) {
                    (*unknown, is_spreading) = (found, true);
                }
            }
        }
    }
    Ok(known)
}
