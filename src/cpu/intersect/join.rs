//! Runs the searches of a worst-case optimal join, depth first.

use std::ops::Range;
use std::sync::OnceLock;

use super::candidates::{Binding, Candidates, Context};
use super::counts::{Adder, VertexCounts};
use super::groups::Groups;
use super::run_tasks;
use crate::cpu::Cpu;
use crate::error::Result;
use crate::kernel::intersect::{Join, Matches, Search, Test};
use crate::limits::Limits;
use crate::monitor::Monitor;
use crate::storage::Segments;

/// A task is a range of the edges between the first two variables, so that a hub is split among threads.
const EDGES_PER_TASK: usize = 1 << 11;

pub(super) fn run(cpu: &Cpu, join: &Join, limits: &Limits) -> Result<Matches> {
    let vertices = join.ids.len();
    let context = Context {
        simd: cpu.simd,
        sides: join.sides.iter().map(|side| side.csr.get()).collect::<Result<_>>()?,
        ranks: join.ids.ranks(),
        all_vertices: OnceLock::new(),
    };
    let by_vertex = (join.key_width == 1).then(|| VertexCounts::new(vertices));
    let (mut total, mut groups) = (0, Vec::new());
    for search in &join.searches {
        let shares = match search.variables.get(1).and_then(|second| second.rows(1).next()) {
            Some((_, side)) => context.sides[side].rows.clone(),
            None => Segments::from_lengths(std::iter::repeat_n(1, vertices)),
        };
        let new_state = || {
            let adder = by_vertex.as_ref().map(VertexCounts::adder);
            ThreadState::new(&context, search, &cpu.monitor, adder, Groups::new(join.key_width, limits))
        };
        let tasks = (shares.extent().end, EDGES_PER_TASK);
        let (states, matches) =
            run_tasks(&cpu.monitor, "joining", tasks, new_state, |state, task| state.run(&shares, task))?;
        total += matches;
        groups.extend(states.into_iter().map(|state| state.groups));
    }
    Ok(match by_vertex {
        Some(counts) => Matches::ByVertex(counts.finish()),
        None if join.key_width == 0 => Matches::Total(total),
        None => Groups::gather(join.key_width, &groups)?,
    })
}

struct ThreadState<'a, 'c> {
    context: &'a Context<'a>,
    search: &'a Search,
    monitor: &'a Monitor,
    bound: Vec<Binding>,
    /// The candidates for each depth from 1.
    candidates: Vec<Candidates<'a>>,
    /// The length of the longest prefix of the variables that lies within the key.
    keyed_prefix: usize,
    /// The depth at which the key is complete, and matches need only be counted from there on.
    last_keyed: usize,
    /// This task's fraction of the second variable's candidates: a range, and its denominator.
    share: (Range<usize>, usize),
    total: u64,
    adder: Option<Adder<'c>>,
    groups: Groups,
}

impl<'a, 'c> ThreadState<'a, 'c> {
    fn new(
        context: &'a Context<'a>,
        search: &'a Search,
        monitor: &'a Monitor,
        adder: Option<Adder<'c>>,
        groups: Groups,
    ) -> Self {
        let later = search.variables.iter().enumerate().skip(1);
        Self {
            context,
            search,
            monitor,
            bound: vec![Binding::default(); search.variables.len()],
            candidates: later.map(|(depth, variable)| Candidates::new(context, variable, depth)).collect(),
            keyed_prefix: (0..).take_while(|depth| search.key.contains(depth)).count(),
            last_keyed: search.key.iter().copied().max().unwrap_or(0),
            share: (0..1, 1),
            total: 0,
            adder,
            groups,
        }
    }

    /// Searches from the vertices whose segments of `shares` overlap `task`, and gives the ungrouped count.
    fn run(&mut self, shares: &Segments, task: Range<usize>) -> Result<u64> {
        // Otherwise two tasks could find the same key.
        let may_split = self.search.key.len() < 2 || self.keyed_prefix >= 2;
        for vertex in shares.list_at(task.start)..=shares.list_at(task.end - 1) {
            let whole = shares.range(vertex);
            if whole.is_empty() || (!may_split && whole.start < task.start) {
                continue;
            }
            let part =
                if may_split { whole.start.max(task.start)..whole.end.min(task.end) } else { whole.clone() };
            self.share = (part.start - whole.start..part.end - whole.start, whole.len());
            let vertex = vertex as u32;
            let passes = |&(_, test): &(usize, Test)| self.context.passes(vertex, test, vertex);
            if self.search.variables[0].tests.iter().all(passes) {
                self.bind(0, vertex);
                self.report_below(0)?;
            }
        }
        Ok(std::mem::take(&mut self.total))
    }

    #[inline(always)]
    fn bind(&mut self, depth: usize, vertex: u32) {
        self.bound[depth] = Binding { vertex, stamp: self.bound[depth].stamp + 1 };
    }

    /// The positions to try among the candidates at `depth`.
    #[inline(always)]
    fn open(&mut self, depth: usize) -> Result<Range<usize>> {
        self.monitor.check()?;
        self.candidates[depth - 1].update(&self.bound);
        let count = self.candidates[depth - 1].members().len();
        let (part, whole) = &self.share;
        Ok(if depth == 1 { count * part.start / whole..count * part.end / whole } else { 0..count })
    }

    #[inline(always)]
    fn bind_candidate(&mut self, depth: usize, position: usize) {
        self.bind(depth, self.candidates[depth - 1].members()[position]);
    }

    /// Records the matches that extend the bindings up to `depth`.
    fn report_below(&mut self, depth: usize) -> Result<()> {
        if depth == self.last_keyed {
            return self.record();
        }
        for position in self.open(depth + 1)? {
            self.bind_candidate(depth + 1, position);
            if depth + 1 == self.last_keyed { self.record()? } else { self.report_below(depth + 1)? }
        }
        if depth + 1 == self.keyed_prefix {
            self.groups.close();
        }
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self) -> Result<()> {
        let is_match = self.last_keyed + 1 == self.bound.len();
        let count = if is_match { 1 } else { self.count_from(self.last_keyed + 1)? } * self.search.weight;
        let key = self.search.key.iter().map(|&depth| self.bound[depth].vertex);
        match &mut self.adder {
            _ if count == 0 => {}
            Some(adder) => adder.add(self.bound[self.last_keyed].vertex, count),
            None if self.search.key.is_empty() => self.total += count,
            None if self.last_keyed < self.keyed_prefix => self.groups.push(key, count)?,
            None => self.groups.add(key, count)?,
        }
        Ok(())
    }

    /// Counts the bindings of the variables from `depth` on. The last variable's are not enumerated.
    fn count_from(&mut self, depth: usize) -> Result<u64> {
        let positions = self.open(depth)?;
        if depth + 1 == self.bound.len() {
            return Ok(positions.len() as u64);
        }
        let mut count = 0;
        for position in positions {
            self.bind_candidate(depth, position);
            count += self.count_from(depth + 1)?;
        }
        Ok(count)
    }
}
