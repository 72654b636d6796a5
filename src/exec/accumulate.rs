//! Takes a state through rows in order.
//!
//! A group's rows follow one another, so the batches run across groups: each step evaluates the
//! update once, for the next row of every group that has one left.

use std::cmp::Reverse;
use std::ops::Range;

use super::keys::Clusters;
use super::tasks::in_pieces;
use crate::error::Result;
use crate::kernel::eval::{self, BATCH};
use crate::limits::{Limits, batch_bytes};
use crate::plan::{Accumulation, Expr, Over};
use crate::storage::{Batch, Column, Type};

/// Enough to outweigh the cost of a step, and few enough that a thousand groups are shared out.
const GROUPS_PER_TASK: usize = 256;
const SHORTEST_PIECE: usize = 64;

pub(super) fn run(accumulation: &Accumulation, rows: &Batch, limits: &Limits) -> Result<Batch> {
    let _lease = limits.lease(batch_bytes(rows))?;
    let (keys, arguments) = rows.columns.split_at(accumulation.keys);
    let [keys, arguments] =
        [keys, arguments].map(|columns| Batch { rows: rows.rows, columns: columns.to_vec() });
    let types: Vec<Type> = accumulation.initial.iter().map(Expr::ty).collect();
    if rows.rows == 0 {
        return Ok(Batch::empty(&[keys.types(), types].concat()));
    }
    let machine = Machine { accumulation, types, limits };
    let (keys, states) = match accumulation.over {
        Over::Rows => (keys, machine.after_each_row(&arguments)?),
        Over::Groups => machine.after_each_group(&keys, &arguments, rows.rows)?,
        // As many pieces as each has rows, so that merging them takes as few steps as they did.
        Over::Pieces => machine.after_each_group(&keys, &arguments, rows.rows.isqrt().max(SHORTEST_PIECE))?,
    };
    Ok(Batch { rows: states.rows, columns: [keys.columns, states.columns].concat() })
}

struct Machine<'a> {
    accumulation: &'a Accumulation,
    types: Vec<Type>,
    limits: &'a Limits,
}

impl Machine<'_> {
    fn start(&self, rows: usize) -> Result<Batch> {
        evaluate_all(&self.accumulation.initial, &[], rows)
    }

    fn step(&self, arguments: Batch, state: Batch) -> Result<Batch> {
        let mut variables = arguments.columns;
        variables.extend(state.columns);
        evaluate_all(&self.accumulation.update, &variables, state.rows)
    }

    fn after_each_row(&self, arguments: &Batch) -> Result<Batch> {
        let (mut state, mut batches) = (self.start(1)?, Vec::new());
        for first in (0..arguments.rows).step_by(BATCH) {
            self.limits.check()?;
            let mut states = Vec::new();
            for row in first..arguments.rows.min(first + BATCH) {
                state = self.step(arguments.slice(row..row + 1), state)?;
                states.push(state.clone());
            }
            batches.push(Batch::concat(&self.types, &states)?);
        }
        Batch::concat(&self.types, &batches)
    }

    /// The keys and the last state of each group, after cutting those of more than `longest` rows.
    fn after_each_group(&self, keys: &Batch, arguments: &Batch, longest: usize) -> Result<(Batch, Batch)> {
        let clusters = Clusters::of(keys, self.limits)?;
        let order = clusters.rows(0..keys.rows);
        let cut = |&[start, end]: &[u32; 2]| {
            let end = end as usize;
            (start as usize..end).step_by(longest).map(move |first| first..end.min(first + longest))
        };
        let mut groups: Vec<Range<usize>> = clusters.boundaries().array_windows().flat_map(cut).collect();
        groups.sort_by_key(|group| Reverse(group.len()));
        let states = in_pieces(groups.len(), GROUPS_PER_TASK, self.limits, |share| {
            self.in_step(&groups[share], &order, arguments)
        })?;
        let firsts: Vec<u32> = groups.iter().map(|group| order[group.start]).collect();
        Ok((keys.take(&firsts), Batch::concat(&self.types, &states)?))
    }

    /// `groups` are places in `order`, the longest first, so those that go on are always a prefix.
    fn in_step(&self, groups: &[Range<usize>], order: &[u32], arguments: &Batch) -> Result<Batch> {
        let (mut state, mut finished) = (self.start(groups.len())?, Vec::new());
        for position in 0..groups[0].len() {
            self.limits.check()?;
            let places = groups.iter().map_while(|group| group.clone().nth(position));
            let rows: Vec<u32> = places.map(|place| order[place]).collect();
            if rows.len() < state.rows {
                finished.push(state.slice(rows.len()..state.rows));
                state = state.slice(0..rows.len());
            }
            state = self.step(arguments.take(&rows), state)?;
        }
        finished.push(state);
        finished.reverse();
        Batch::concat(&self.types, &finished)
    }
}

fn evaluate_all(exprs: &[Expr], variables: &[Column], rows: usize) -> Result<Batch> {
    let columns = exprs.iter().map(|expr| eval::evaluate(expr, variables, rows));
    Ok(Batch { rows, columns: columns.collect::<Result<_>>()? })
}
