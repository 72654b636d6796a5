//! The rounds of one fixpoint, or of one part of it.

mod distributed;
mod versions;

use std::sync::atomic::Ordering;

use self::distributed::DistributedRounds;

use super::divergence::Watch;
use super::{Program, Variant};
use crate::error::Result;
use crate::exec::keys::{Sharding, Words};
use crate::exec::partition::{Outcome, ROWS_PER_PART};
use crate::exec::reduce::Shards;
use crate::exec::select::{Input, Pipeline, Threads};
use crate::exec::tasks::in_pieces;
use crate::exec::{Peers, Relation};
use crate::kernel::eval::BATCH;
use crate::limits::Lease;
use crate::parallel::{self, lock};
use crate::plan::blame;
use crate::storage::Batch;

/// A part is made larger than the cache if its rounds would be too small to be worth their cost.
const ROWS_PER_ROUND: usize = 400;
const DELTA_WORTH_PLANNING: usize = 2048;

/// How large a part with this many rows and rounds was, where 1 is the size that runs best.
pub(super) fn load(rows: usize, rounds: usize) -> f64 {
    rows as f64 / ROWS_PER_PART.max(ROWS_PER_ROUND * rounds) as f64
}

pub(super) struct Rounds<'a> {
    program: &'a Program<'a>,
    /// With one, the others have parts of their own, so only a huge part asks for them.
    threads: Threads,
    delta_worth_sharding: usize,
    states: Vec<State<'a>>,
    /// The members that have a delta or may gain one, ascending. A round looks at no other.
    active: Vec<usize>,
    round: usize,
    most_rounds: usize,
}

struct State<'a> {
    shards: Shards<'a>,
    /// What the last round added or improved.
    delta: Option<Relation>,
    /// The same rows as key words, for the test of divergence.
    words: Vec<Words>,
    /// The deltas of all rounds so far, oldest first, if a rule reads the member whole.
    runs: Vec<Relation>,
    lease: Lease,
}

impl<'a> Rounds<'a> {
    pub fn new(program: &'a Program, threads: Threads, expected_rows: usize) -> Self {
        let state = |layout| State {
            shards: Shards::new(layout, Sharding::NONE, expected_rows),
            delta: None,
            words: Vec::new(),
            runs: Vec::new(),
            lease: program.limits.empty_lease(),
        };
        let states: Vec<State> = program.layouts.iter().map(state).collect();
        Self {
            program,
            threads,
            delta_worth_sharding: if threads == Threads::All { 1 << 13 } else { 1 << 19 },
            active: (0..states.len()).collect(),
            states,
            round: 0,
            most_rounds: usize::MAX,
        }
    }

    /// Stops after some rounds, with the rows found so far.
    pub fn at_most(self, most_rounds: usize) -> Self {
        Self { most_rounds, ..self }
    }

    pub fn solve(mut self, seeds: &[Batch], peers: Option<&dyn Peers>) -> Result<Outcome> {
        let members = self.program.members;
        for (member, seed) in seeds.iter().enumerate() {
            self.shard_if_worthwhile(member, seed.rows)?;
            self.insert(member, seed)?;
        }
        let mut watch = Watch::new(self.program.only_shifts_values);
        let mut distributed = peers.map(|peers| DistributedRounds::new(self.program, peers));
        while self.round < self.most_rounds {
            for at in 0..self.active.len() {
                let member = self.active[at];
                let keeps_runs = self.program.is_read_whole[member] && peers.is_none();
                self.advance(member, keeps_runs).map_err(blame(&members[member].origin))?;
            }
            let changed = match &mut distributed {
                Some(distributed) => distributed.first_changed(&self)?,
                None => self.active.iter().copied().find(|&member| self.states[member].delta.is_some()),
            };
            match changed {
                None if self.round > 0 => break,
                None => {}
                Some(member) => self.watch(&mut watch, peers).map_err(blame(&members[member].origin))?,
            }
            let derived = match &distributed {
                Some(distributed) => distributed.derive(&self),
                None => self.derive_all(),
            };
            derived.inspect_err(|_| self.program.rule_failed.store(true, Ordering::Relaxed))?;
            self.round += 1;
        }
        let results =
            self.states.into_iter().map(|state| state.shards.finish()).collect::<Result<Vec<_>>>()?;
        let rows: usize = results.iter().map(|result| result.rows).sum();
        Ok(Outcome { load: load(rows, self.round), results })
    }

    fn watch(&mut self, watch: &mut Watch, peers: Option<&dyn Peers>) -> Result<()> {
        let round = self.round;
        if Watch::is_overdue(round, self.states.iter().map(|state| state.shards.len())) {
            let note =
                format!("a recursion still improves its values after {round} rounds, and may never end");
            self.program.limits.note(&note);
        }
        if !watch.is_due(round) {
            return Ok(());
        }
        let changes = self.states.iter_mut().map(|state| std::mem::take(&mut state.words)).collect();
        watch.observe(round, changes, &Vec::from_iter(self.states.iter().map(|state| &state.shards)), peers)
    }

    fn insert(&self, member: usize, batch: &Batch) -> Result<()> {
        let insert = |rows| self.states[member].shards.insert(&batch.slice(rows));
        let mut pieces = parallel::pieces(0..batch.rows, BATCH);
        match self.threads {
            Threads::One => pieces.try_for_each(insert),
            Threads::All => in_pieces(batch.rows, BATCH, self.program.limits, insert).map(drop),
        }
    }

    fn derive_all(&mut self) -> Result<()> {
        let Program { variants, readers, .. } = self.program;
        self.active.retain(|&member| self.states[member].delta.is_some());
        let mut due: Vec<usize> = match self.round {
            0 => (0..variants.len()).collect(),
            _ => self.active.iter().flat_map(|&member| &readers[member]).copied().collect(),
        };
        due.sort_unstable();
        self.active.extend(due.iter().map(|&variant| variants[variant].rule.head));
        self.active.sort_unstable();
        self.active.dedup();
        let derive = |variant: &Variant| self.derive(variant).map_err(blame(&variant.rule.origin));
        due.into_iter().try_for_each(|variant| derive(&variants[variant]))
    }

    fn derive(&self, Variant { rule, delta, pipeline }: &Variant) -> Result<()> {
        let (first, latest) = match *delta {
            Some((atom, member)) => (atom, self.states[member].delta.as_slice()),
            None => (0, &[][..]),
        };
        if latest.is_empty() && (delta.is_some() || self.round > 0) {
            return Ok(());
        }
        let inputs = rule.inputs(|atom, member| {
            let (state, key) = (&self.states[member], self.program.members[member].key());
            let runs = &state.runs[..];
            match runs.split_last() {
                _ if atom == first => Input { runs: latest, key: None },
                // An earlier variant has joined that atom's delta with this one.
                Some((_, older)) if atom < first && key.is_none() && state.delta.is_some() => {
                    Input { runs: older, key }
                }
                _ => Input { runs, key },
            }
        });
        if inputs.iter().any(|input| input.runs.is_empty()) {
            return Ok(());
        }
        // The prepared join order starts from the delta, and was chosen before other members had sizes.
        let limits = self.program.limits;
        let is_large = |delta: &Relation| delta.len().is_ok_and(|rows| rows >= DELTA_WORTH_PLANNING);
        let is_open = rule.recursive_atoms().count() > 1 && latest.iter().all(is_large);
        let as_set = self.program.members[rule.head].reduction.is_idempotent();
        let fitted = is_open.then(|| Pipeline::plan(&rule.select, &inputs, as_set, limits)).transpose()?;
        let head = &self.states[rule.head].shards;
        fitted
            .as_ref()
            .unwrap_or(pipeline)
            .stream(&inputs, self.threads, limits, &|batch| rule.emit(&batch, head))
    }

    /// Makes what a member has gained its delta for the next round.
    fn advance(&mut self, member: usize, keeps_runs: bool) -> Result<()> {
        let Program { members, limits, .. } = self.program;
        let state = &mut self.states[member];
        state.delta = None;
        let (words, batch) = state.shards.take_changes()?;
        state.words = words;
        if let Some(batch) = batch {
            let rows = batch.rows;
            let delta = state.delta.insert(batch.into());
            if keeps_runs {
                members[member].merger(limits).push(&mut state.runs, delta.clone())?;
                state.lease.cover(state.runs.iter().map(Relation::own_bytes).sum())?;
            }
            self.shard_if_worthwhile(member, rows)?;
        }
        Ok(())
    }

    fn shard_if_worthwhile(&mut self, member: usize, delta: usize) -> Result<()> {
        let shards = &mut self.states[member].shards;
        if let [only] = shards.tables()
            && delta >= self.delta_worth_sharding
            && Sharding::for_threads() != Sharding::NONE
        {
            let sharded = Shards::new(shards.layout(), Sharding::for_threads(), delta);
            sharded.absorb(&lock(only))?;
            sharded.tables().iter().for_each(|table| lock(table).forget_changes());
            *shards = sharded;
            self.threads = Threads::All;
        }
        Ok(())
    }
}
