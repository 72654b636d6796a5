//! Stateful aggregates: a state that rows update in order.
//!
//! An update is compiled to a [`Scan`] if it can be. Groups are then hashed, if the state is all
//! numbers. Otherwise they are sorted and advance in lockstep: each step evaluates the update once,
//! for the next row of every group that has one left.

mod closures;
mod hashed;
mod operations;
mod scan;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::ops::Range;

use self::scan::Scan;
use super::keys::Clusters;
use super::tasks::{in_pieces, in_tasks};
use crate::error::Result;
use crate::kernel::eval::{self, BATCH};
use crate::limits::{Limits, batch_bytes, check_addressable, column_bytes};
use crate::parallel::pieces;
use crate::plan::{Accumulation, Expr, Function, Over};
use crate::storage::{Batch, BatchBuilder, Column, Type};

/// Enough to outweigh the cost of a step, and few enough that a thousand groups are shared out.
const GROUPS_PER_TASK: usize = 256;
const SHORTEST_PIECE: usize = 64;
/// A step across fewer groups costs more than their rows do in a scan.
const FEWEST_IN_LOCKSTEP: usize = 64;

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
    let (keys, states) = Machine::new(accumulation, arguments.columns.len(), limits).run(keys, &arguments)?;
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
                Ok((keys, self.last_state(self.start(1)?, slices(arguments))?))
            }
            Over::Groups => match hashed::run(self, &keys, arguments)? {
                Some(groups) => Ok(groups),
                None => self.after_each_group(&keys, arguments, keys.rows),
            },
            // With √n pieces of √n rows, folding the pieces and merging them take equally few steps.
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
        let mut keep = |states: Batch| {
            // Numbers take no more than the rows that they come from, but a text may grow with each.
            lease.grow(growing_bytes(&states))?;
            done += states.rows;
            all.append(&[states], done as f64 / arguments.rows as f64)
        };
        slices(arguments).try_fold(self.start(1)?, |state, rows| self.advance(state, &rows, &mut keep))?;
        Ok(all.finish())
    }

    /// A state such as an argmax seldom changes. So after a batch that left it alone, the next is
    /// first tested as a whole, where no row has to wait for the one before.
    fn last_state(&self, mut state: Batch, batches: impl Iterator<Item = Batch>) -> Result<Batch> {
        let mut is_steady = false;
        for rows in batches {
            self.limits.check()?;
            if !(is_steady && self.is_unchanged_by(&state, &rows)) {
                let next = self.advance(state.clone(), &rows, &mut |_| Ok(()))?;
                is_steady = self.scan.is_some() && next.row(0) == state.row(0);
                state = next;
            }
        }
        Ok(state)
    }

    fn is_unchanged_by(&self, state: &Batch, rows: &Batch) -> bool {
        let variables = [&rows.columns[..], &state.columns].concat();
        (rows.columns.len()..).zip(&self.accumulation.update).all(|(item, update)| {
            // `Equal` does not tell -0 from 0.
            if let Column::Double(kept) = &variables[item] {
                let (kept, next) = (kept[0].to_bits(), eval::evaluate(update, &variables, rows.rows));
                let changed_bits = |all, next: &f64| all | (next.to_bits() ^ kept);
                return matches!(next, Ok(Column::Double(next)) if next.iter().fold(0, changed_bits) == 0);
            }
            let sides = [update.clone(), Expr::Variable(item, update.ty())];
            eval::matching(&Expr::condition(Function::NotEqual, sides), &variables, rows.rows)
                .is_ok_and(|changes| changes.is_empty())
        })
    }

    /// The state after the last of `rows`. `passed` sees the state after each.
    fn advance(
        &self,
        mut state: Batch,
        rows: &Batch,
        passed: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<Batch> {
        self.limits.check()?;
        if let Some(states) = self.scan.as_ref().and_then(|scan| scan.run(rows, &state)) {
            let last = states.slice(rows.rows - 1..rows.rows);
            return passed(states).map(|()| last);
        }
        // The batch evaluator runs any update, and it alone words a failure.
        let lease = self.limits.empty_lease();
        for row in 0..rows.rows {
            self.limits.check()?;
            state = self.step(rows.slice(row..row + 1), state)?;
            lease.cover(growing_bytes(&state))?;
            passed(state.clone())?;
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
            let states = self.in_lockstep(&groups[share], &order, arguments)?;
            lease.grow(growing_bytes(&states)).map(|()| states)
        })?;
        let firsts: Vec<u32> = groups.iter().map(|group| order[group.start]).collect();
        Ok((keys.take(&firsts), Batch::concat(&self.types, &states)?))
    }

    /// `groups` are places in `order`, the longest first, so those that go on are always a prefix.
    fn in_lockstep(&self, groups: &[Range<usize>], order: &[u32], arguments: &Batch) -> Result<Batch> {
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
            if self.scan.is_some() && rows.len() < FEWEST_IN_LOCKSTEP {
                let finish = |at: usize| {
                    let rest = order[groups[at].clone()][position..].chunks(BATCH);
                    let rest = rest.map(|rows| arguments.take(rows));
                    let last = self.last_state(state.slice(at..at + 1), rest)?;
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
    pieces(0..arguments.rows, BATCH).map(|rows| arguments.slice(rows))
}

fn evaluate_all(exprs: &[Expr], variables: &[Column], rows: usize) -> Result<Batch> {
    let columns = exprs.iter().map(|expr| eval::evaluate(expr, variables, rows));
    Ok(Batch { rows, columns: columns.collect::<Result<_>>()? })
}
