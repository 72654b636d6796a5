//! Window functions: positions and running folds within sorted segments.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Segmented;
use super::sort::{Key, Order};
use crate::error::{Error, Result};
use crate::kernel::sum::{self, Summand};
use crate::limits::{Limits, batch_bytes, take_affordably};
use crate::plan::{Extreme, Measure, Probes, Window};
use crate::storage::{Batch, Column, positions, with_number};

pub(super) fn run(window: &Window, rows: &Batch, limits: &Limits) -> Result<Batch> {
    let limit = if let Measure::Position { limit } = window.measure { limit } else { None };
    let segmented = Segmented::new(&rows.project(0..window.segment), rows, &window.order, limit, limits)?;
    let _lease = limits.lease(if limit.is_none() { batch_bytes(rows) } else { 0 })?;
    let Measure::Running { folds, probes, with_remainders } = &window.measure else {
        let positions = segmented.gather(|segment, positions| positions.extend(0..segment.len() as i64));
        let columns = rows.columns.iter().map(|column| segmented.arrange(column));
        return Ok(Batch::new(columns.chain([Column::Long(positions.into())]).collect()));
    };
    let (carried, mut folded) = rows.columns.split_at(window.copied_columns(rows.columns.len()));
    let keys = Key::all(rows, &window.order);
    let sides = match (probes, carried.last()) {
        (&Probes::All { with_ties }, _) => Sides::Both { order: Order::of(&keys), with_ties },
        (Probes::Marked, Some(Column::Bool(is_probe))) => Sides::Either { is_probe },
        (Probes::Marked, _) => return Err(Error::internal("no column marks a window's probe side")),
    };
    let sweep = Sweep { segmented, sides };
    let answered = (!window.keeps_every_row()).then(|| sweep.answers(|_, _| (), |(), row| row));
    let carry = |column: &Column| {
        answered.as_ref().map_or_else(|| sweep.segmented.arrange(column), |rows| column.take(rows))
    };
    let mut columns: Vec<Column> = carried.iter().map(carry).collect();
    let mut remainders = Vec::new();
    for fold in folds {
        let own = folded.split_off(..fold.width()).unwrap_or_default();
        if let Some(extreme) = fold.extreme() {
            let winners = sweep.winners(extreme, &own[..=fold.tie_breakers()]);
            for column in own {
                columns.push(take_affordably(column, &winners)?);
            }
        } else {
            let terms = own[0].decoded();
            let (sums, lost) = with_number!(terms.ty(), T => sweep.sums::<T>(&terms, *with_remainders)?, _ => return Err(not_numbers()));
            remainders.extend(lost.map(|lost| (columns.len(), lost)));
            columns.push(sums);
        }
    }
    append_remainders(Batch::new(columns), &remainders)
}

fn not_numbers() -> Error {
    Error::internal("the terms of a running sum are not numbers")
}

/// Repeats each row that has a remainder, with those in place of its sums. Each comes with its column.
fn append_remainders(rows: Batch, remainders: &[(usize, Column)]) -> Result<Batch> {
    if remainders.is_empty() {
        return Ok(rows);
    }
    let is_nonzero = |lost: &Column, row: usize| match lost {
        Column::Float(lost) => lost[row] != 0.0,
        Column::Double(lost) => lost[row] != 0.0,
        _ => false,
    };
    let rounded = positions(0..rows.rows, |row| remainders.iter().any(|(_, lost)| is_nonzero(lost, row)));
    let mut more = rows.take(&rounded);
    remainders.iter().for_each(|(at, lost)| more.columns[*at] = lost.take(&rounded));
    Batch::concat(&rows.types(), &[rows, more])
}

struct Sweep<'a> {
    segmented: Segmented,
    sides: Sides<'a>,
}

/// Whether each row is on the probe side or the build side, or on both.
#[derive(Clone, Copy)]
enum Sides<'a> {
    Either { is_probe: &'a [bool] },
    Both { order: Order<'a>, with_ties: bool },
}

impl Sweep<'_> {
    /// Folds the build rows into a state, and answers each probe row from the state so far.
    fn answers<S: Copy, T: Clone + Send>(
        &self,
        step: impl Fn(Option<S>, usize) -> S + Sync,
        answer: impl Fn(S, u32) -> T + Sync,
    ) -> Vec<T> {
        self.segmented.gather(|segment, answers| {
            let mut state = None;
            let fold = |state, &row: &u32| Some(step(state, row as usize));
            match self.sides {
                Sides::Either { is_probe } => {
                    for row in segment {
                        if is_probe[*row as usize] {
                            answers.extend(state.map(|state| answer(state, *row)));
                        } else {
                            state = fold(state, row);
                        }
                    }
                }
                Sides::Both { order, with_ties } => {
                    for tied in segment.chunk_by(|&a, &b| order.compare(a, b).is_eq()) {
                        let before = state;
                        state = tied.iter().fold(state, fold);
                        if let Some(seen) = if with_ties { state } else { before } {
                            tied.iter().for_each(|&row| answers.push(answer(seen, row)));
                        }
                    }
                }
            }
        })
    }

    /// `ranked` is the value, and then what breaks ties.
    fn winners(&self, extreme: Extreme, ranked: &[Column]) -> Vec<u32> {
        let key = |(at, column)| Key::new(column, at == 0 && extreme == Extreme::Max);
        let keys: Vec<Key> = ranked.iter().enumerate().map(key).collect();
        let order = Order::of(&keys);
        let better = move |best: Option<u32>, row| {
            best.filter(|&best| order.compare(best, row as u32).is_le()).unwrap_or(row as u32)
        };
        self.answers(better, |best, _| best)
    }

    /// The running sums, and if asked what rounding took from each.
    fn sums<T: Summand>(&self, terms: &Column, with_remainders: bool) -> Result<(Column, Option<Column>)> {
        let (terms, overflows) = (&T::items(terms).ok_or_else(not_numbers)?[..], AtomicBool::new(false));
        let add = |total: Option<T::Total>, row: usize| {
            let mut total = total.unwrap_or_default();
            terms[row].add_to(&mut total);
            total
        };
        let sums = self.answers(add, |total, _| {
            T::finish(total).unwrap_or_else(|| {
                overflows.store(true, Ordering::Relaxed);
                T::default()
            })
        });
        let remainders =
            with_remainders.then(|| T::column(self.answers(add, |total, _| T::remainder(total))));
        if overflows.into_inner() { Err(sum::overflow::<T>()) } else { Ok((T::column(sums), remainders)) }
    }
}
