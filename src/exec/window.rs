//! Positions and running folds within sorted segments.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Segmented;
use super::compensated::Compensated;
use super::sort::{Key, Order};
use crate::error::{Error, Result};
use crate::limits::{Limits, batch_bytes, take_affordably};
use crate::plan::{Askers, Extreme, Fold, Measure, Window};
use crate::storage::{Batch, Column, Number, Type, positions, with_number};

pub(super) fn run(window: &Window, rows: &Batch, limits: &Limits) -> Result<Batch> {
    let limit = if let Measure::Position { limit } = window.measure { limit } else { None };
    let segmented = Segmented::new(&rows.project(0..window.segment), rows, &window.order, limit, limits)?;
    let _lease = limits.lease(if limit.is_none() { batch_bytes(rows) } else { 0 })?;
    let Measure::Running { folds, askers, with_remainders } = &window.measure else {
        let positions = segmented.gather(|segment, positions| positions.extend(0..segment.len() as i64));
        let columns = rows.columns.iter().map(|column| segmented.arrange(column));
        return Ok(Batch::new(columns.chain([Column::Long(positions.into())]).collect()));
    };
    let (carried, mut folded) = rows.columns.split_at(window.copied_columns(rows.columns.len()));
    let keys = Key::all(rows, &window.order);
    let parts = match (askers, carried.last()) {
        (&Askers::All { with_ties }, _) => Parts::Both { order: Order::of(&keys), with_ties },
        (Askers::Marked, Some(Column::Bool(asks))) => Parts::Either { asks },
        (Askers::Marked, _) => return Err(Error::internal("no row can ask")),
    };
    let sweep = Sweep { segmented, parts };
    let answered = (!window.keeps_every_row()).then(|| sweep.answers(|_, _| (), |(), row| row));
    let carry = |column: &Column| {
        answered.as_ref().map_or_else(|| sweep.segmented.arrange(column), |rows| column.take(rows))
    };
    let mut columns: Vec<Column> = carried.iter().map(carry).collect();
    let mut remainders = Vec::new();
    for fold in folds {
        let own = folded.split_off(..fold.width()).unwrap_or_default();
        match *fold {
            Fold::Best { extreme, tie_breakers, .. } => {
                let winners = sweep.winners(extreme, &own[..=tie_breakers]);
                for column in own {
                    columns.push(take_affordably(column, &winners)?);
                }
            }
            _ => {
                let terms = own[0].decoded();
                remainders.extend(with_remainders.then(|| (columns.len(), sweep.remainders(&terms))));
                columns.push(sweep.sums(&terms)?);
            }
        }
    }
    append_remainders(Batch::new(columns), &remainders)
}

/// Repeats each row that has a remainder, with those in place of its sums. Each comes with its column.
fn append_remainders(rows: Batch, remainders: &[(usize, Vec<f64>)]) -> Result<Batch> {
    if remainders.is_empty() {
        return Ok(rows);
    }
    let rounded = positions(0..rows.rows, |row| remainders.iter().any(|(_, lost)| lost[row] != 0.0));
    let mut more = rows.take(&rounded);
    for (at, lost) in remainders {
        let lost = rounded.iter().map(|&row| lost[row as usize]);
        let column = &mut more.columns[*at];
        *column = with_number!(column.ty(), T => T::column(Vec::from_iter(lost.map(|lost| lost as T))), _ => continue);
    }
    Batch::concat(&rows.types(), &[rows, more])
}

struct Sweep<'a> {
    segmented: Segmented,
    parts: Parts<'a>,
}

/// Whether each row asks or offers, or does both.
#[derive(Clone, Copy)]
enum Parts<'a> {
    Either { asks: &'a [bool] },
    Both { order: Order<'a>, with_ties: bool },
}

impl Sweep<'_> {
    /// Takes a state through the rows that offer, and answers from it those that ask.
    fn answers<S: Copy, T: Clone + Send>(
        &self,
        step: impl Fn(Option<S>, usize) -> S + Sync,
        answer: impl Fn(S, u32) -> T + Sync,
    ) -> Vec<T> {
        self.segmented.gather(|segment, answers| {
            let mut state = None;
            let offer = |state, &row: &u32| Some(step(state, row as usize));
            match self.parts {
                Parts::Either { asks } => {
                    for row in segment {
                        if asks[*row as usize] {
                            answers.extend(state.map(|state| answer(state, *row)));
                        } else {
                            state = offer(state, row);
                        }
                    }
                }
                Parts::Both { order, with_ties } => {
                    for tied in segment.chunk_by(|&a, &b| order.compare(a, b).is_eq()) {
                        let before = state;
                        state = tied.iter().fold(state, offer);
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

    fn sums(&self, terms: &Column) -> Result<Column> {
        Ok(match terms {
            Column::Int(terms) => self.whole_sums(terms, &Type::Int)?,
            Column::Long(terms) => self.whole_sums(terms, &Type::Long)?,
            Column::Float(terms) => Column::Float(self.real_sums(terms, |sum| sum.total() as f32).into()),
            Column::Double(terms) => Column::Double(self.real_sums(terms, |sum| sum.total()).into()),
            other => return Err(Error::internal(format!("a running sum of {}", other.ty()))),
        })
    }

    /// What rounding takes from each of the [`sums`](Self::sums).
    fn remainders(&self, terms: &Column) -> Vec<f64> {
        match terms {
            Column::Float(terms) => self.real_sums(terms, |sum| sum.remainder((sum.total() as f32).into())),
            Column::Double(terms) => self.real_sums(terms, |sum| sum.remainder(sum.total())),
            _ => self.answers(|_, _| (), |(), _| 0.0),
        }
    }

    fn whole_sums<T: Number + Into<i128> + TryFrom<i128>>(&self, terms: &[T], ty: &Type) -> Result<Column> {
        let overflows = AtomicBool::new(false);
        let narrowed = |sum, _| {
            T::try_from(sum).inspect_err(|_| overflows.store(true, Ordering::Relaxed)).unwrap_or_default()
        };
        let sums = self
            .answers(|sum: Option<i128>, row| sum.unwrap_or(0) + Into::<i128>::into(terms[row]), narrowed);
        if overflows.into_inner() {
            Err(Error::evaluation(format!("a sum overflows {ty}")))
        } else {
            Ok(T::column(sums))
        }
    }

    fn real_sums<T: Number + Into<f64>, A: Clone + Send>(
        &self,
        terms: &[T],
        answer: impl Fn(Compensated) -> A + Sync,
    ) -> Vec<A> {
        let add = |sum: Option<Compensated>, row: usize| {
            let mut sum = sum.unwrap_or_default();
            sum.add(Into::<f64>::into(terms[row]));
            sum
        };
        self.answers(add, |sum, _| answer(sum))
    }
}
