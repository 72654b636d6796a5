//! Takes a state through rows in order.
//!
//! One group's rows go through a [`Scan`], an item at a time. So do those of many groups, as they
//! come, if every update is simple. Otherwise the batches run across groups: each step evaluates the
//! update once, for the next row of every group that has one left, until few are left.

mod chain;
mod interleaved;
mod loops;
mod operations;
mod scan;
mod tape;
#[cfg(test)]
mod tests;
mod witnesses;

use std::cmp::Reverse;
use std::ops::Range;

use self::scan::Scan;
use self::witnesses::Witnesses;
use super::keys::Clusters;
use super::tasks::{in_pieces, in_tasks};
use crate::error::Result;
use crate::kernel::eval;
use crate::limits::{Limits, batch_bytes, check_addressable, column_bytes};
use crate::parallel::pieces;
use crate::plan::{Accumulation, Expr, Over};
use crate::storage::{Batch, BatchBuilder, Column, Type};

/// Enough to outweigh the cost of a step, and few enough that a thousand groups are shared out.
const GROUPS_PER_TASK: usize = 256;
const SHORTEST_PIECE: usize = 64;
/// A step across fewer groups costs more than their rows do in a scan.
const FEWEST_IN_STEP: usize = 64;

pub(super) fn run(accumulation: &Accumulation, rows: &Batch, limits: &Limits) -> Result<Batch> {
    let _lease = limits.lease(batch_bytes(rows))?;
    let (keys, arguments) = rows.columns.split_at(accumulation.keys);
    let [keys, arguments] =
        [keys, arguments].map(|columns| Batch { rows: rows.rows, columns: columns.to_vec() });
    if rows.rows == 0 {
        let types = keys.types().into_iter().chain(accumulation.initial.iter().map(Expr::ty));
        return Ok(Batch::empty(&Vec::from_iter(types)));
    }
    check_addressable(rows.rows)?;
    let (keys, states) = match Witnesses::of(accumulation, arguments.columns.len()) {
        None => Machine::new(accumulation, arguments.columns.len(), limits).run(keys, &arguments)?,
        Some(witnesses) => {
            let numbered = Witnesses::with_row_numbers(&arguments);
            let machine = Machine::new(&witnesses.numbered, numbered.columns.len(), limits);
            let (keys, mut states) = machine.run(keys, &numbered)?;
            witnesses.look_up(&mut states, &arguments)?;
            (keys, states)
        }
    };
    Ok(Batch { rows: states.rows, columns: [keys.columns, states.columns].concat() })
}

struct Machine<'a> {
    accumulation: &'a Accumulation,
    scan: Option<Scan>,
    types: Vec<Type>,
    limits: &'a Limits,
}

impl<'a> Machine<'a> {
    fn new(accumulation: &'a Accumulation, arguments: usize, limits: &'a Limits) -> Self {
        let types = accumulation.update.iter().map(Expr::ty).collect();
        Self { accumulation, scan: Scan::new(&accumulation.update, arguments), types, limits }
    }

    /// The keys and the states that the accumulation gives.
    fn run(&self, keys: Batch, arguments: &Batch) -> Result<(Batch, Batch)> {
        match self.accumulation.over {
            Over::Rows => Ok((keys, self.after_each_row(arguments)?)),
            Over::Groups if keys.columns.is_empty() => {
                Ok((keys, self.along(self.start(1)?, slices(arguments), &mut |_| Ok(()))?))
            }
            Over::Groups => match interleaved::run(self, &keys, arguments)? {
                Some(groups) => Ok(groups),
                None => self.after_each_group(&keys, arguments, keys.rows),
            },
            // As many pieces as each has rows, so that merging them takes as few steps as they did.
            Over::Pieces => self.after_each_group(&keys, arguments, keys.rows.isqrt().max(SHORTEST_PIECE)),
        }
    }

    fn start(&self, rows: usize) -> Result<Batch> {
        evaluate_all(&self.accumulation.initial, &[], rows)
    }

    fn step(&self, arguments: Batch, state: Batch) -> Result<Batch> {
        let mut variables = arguments.columns;
        variables.extend(state.columns);
        evaluate_all(&self.accumulation.update, &variables, state.rows)
    }

    fn after_each_row(&self, arguments: &Batch) -> Result<Batch> {
        let (mut all, mut done, lease) = (BatchBuilder::new(&self.types), 0, self.limits.empty_lease());
        self.along(self.start(1)?, slices(arguments), &mut |states| {
            // Numbers take no more than the rows that they come from, but a text may grow with each.
            lease.grow(growing_bytes(&states))?;
            done += states.rows;
            all.append(&[states], done as f64 / arguments.rows as f64)
        })?;
        Ok(all.finish())
    }

    /// Takes one state through pieces of rows, and gives the last. `passed` sees all of them.
    fn along(
        &self,
        mut state: Batch,
        pieces: impl Iterator<Item = Batch>,
        passed: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<Batch> {
        let lease = self.limits.empty_lease();
        for piece in pieces {
            self.limits.check()?;
            if let Some(states) = self.scan.as_ref().and_then(|scan| scan.run(&piece, &state)) {
                state = states.slice(piece.rows - 1..piece.rows);
                passed(states)?;
                continue;
            }
            // Any update runs so, and this alone words a failure.
            for row in 0..piece.rows {
                self.limits.check()?;
                state = self.step(piece.slice(row..row + 1), state)?;
                lease.cover(growing_bytes(&state))?;
                passed(state.clone())?;
            }
        }
        Ok(state)
    }

    /// The keys and the last state of each group, after cutting those of more than `longest` rows.
    fn after_each_group(&self, keys: &Batch, arguments: &Batch, longest: usize) -> Result<(Batch, Batch)> {
        let clusters = Clusters::of(keys, self.limits)?;
        let order = clusters.rows(0..keys.rows);
        let cut = |&[start, end]: &[u32; 2]| pieces(start as usize..end as usize, longest);
        let mut groups: Vec<Range<usize>> = clusters.boundaries().array_windows().flat_map(cut).collect();
        groups.sort_by_key(|group| Reverse(group.len()));
        let lease = self.limits.empty_lease();
        let states = in_pieces(groups.len(), GROUPS_PER_TASK, self.limits, |share| {
            let states = self.in_step(&groups[share], &order, arguments)?;
            lease.grow(growing_bytes(&states)).map(|()| states)
        })?;
        let firsts: Vec<u32> = groups.iter().map(|group| order[group.start]).collect();
        Ok((keys.take(&firsts), Batch::concat(&self.types, &states)?))
    }

    /// `groups` are places in `order`, the longest first, so those that go on are always a prefix.
    fn in_step(&self, groups: &[Range<usize>], order: &[u32], arguments: &Batch) -> Result<Batch> {
        let (mut state, mut finished) = (self.start(groups.len())?, Vec::new());
        let (for_state, for_finished) = (self.limits.empty_lease(), self.limits.empty_lease());
        for position in 0..groups[0].len() {
            self.limits.check()?;
            let places = groups.iter().map_while(|group| group.clone().nth(position));
            let rows: Vec<u32> = places.map(|place| order[place]).collect();
            if rows.len() < state.rows {
                let done = copied(&state, rows.len()..state.rows);
                for_finished.grow(growing_bytes(&done))?;
                finished.push(done);
                state = state.slice(0..rows.len());
            }
            if self.scan.is_some() && rows.len() < FEWEST_IN_STEP {
                let finish = |at: usize| {
                    let rest = order[groups[at].clone()][position..].chunks(tape::ROWS);
                    let rest = rest.map(|rows| arguments.take(rows));
                    let last = self.along(state.slice(at..at + 1), rest, &mut |_| Ok(()))?;
                    for_finished.grow(growing_bytes(&last)).map(|()| copied(&last, 0..1))
                };
                state = Batch::concat(&self.types, &in_tasks(rows.len(), self.limits, finish)?)?;
                break;
            }
            state = self.step(arguments.take(&rows), state)?;
            for_state.cover(growing_bytes(&state))?;
        }
        finished.push(state);
        finished.reverse();
        Batch::concat(&self.types, &finished)
    }
}

/// The memory of the items that have no fixed size.
fn growing_bytes(states: &Batch) -> usize {
    let can_grow =
        |column: &&Column| matches!(column, Column::String(_) | Column::Bytes(_) | Column::List(..));
    states.columns.iter().filter(can_grow).map(column_bytes).sum()
}

/// A slice would keep all the other states alive.
fn copied(states: &Batch, rows: Range<usize>) -> Batch {
    states.take(&Vec::from_iter(rows.map(|row| row as u32)))
}

fn slices(arguments: &Batch) -> impl Iterator<Item = Batch> {
    pieces(0..arguments.rows, tape::ROWS).map(|rows| arguments.slice(rows))
}

fn evaluate_all(exprs: &[Expr], variables: &[Column], rows: usize) -> Result<Batch> {
    let columns = exprs.iter().map(|expr| eval::evaluate(expr, variables, rows));
    Ok(Batch { rows, columns: columns.collect::<Result<_>>()? })
}
