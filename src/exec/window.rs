//! Positions and running folds within sorted segments.

use super::Segmented;
use super::sort::{Key, compare};
use crate::error::{Error, Result};
use crate::limits::{Limits, batch_bytes};
use crate::plan::{Extreme, Fold, Measure, Window};
use crate::storage::{Batch, Column, Number, Type};

pub(super) fn run(window: &Window, rows: &Batch, limits: &Limits) -> Result<Batch> {
    let limit = if let Measure::Position { limit } = window.measure { limit } else { None };
    let segmented = Segmented::new(&rows.project(0..window.segment), rows, &window.order, limit, limits)?;
    let _lease = limits.lease(if limit.is_none() { batch_bytes(rows) } else { 0 })?;
    let Measure::Running(folds) = &window.measure else {
        let positions = segmented.gather(|segment, positions| positions.extend(0..segment.len() as i64));
        let columns = rows.columns.iter().map(|column| segmented.arrange(column));
        return Ok(Batch::new(columns.chain([Column::Long(positions.into())]).collect()));
    };
    let (carried, mut folded) =
        rows.columns.split_at(rows.columns.len() - folds.iter().map(Fold::width).sum::<usize>());
    let Some(Column::Bool(asks)) = carried.last() else { return Err(Error::internal("no row can ask")) };
    let sweep = Sweep { segmented, asks };
    let answered = sweep.answers(|_, _| (), |(), row| row);
    let mut columns: Vec<Column> = carried.iter().map(|column| column.take(&answered)).collect();
    for fold in folds {
        let own = folded.split_off(..fold.width()).unwrap_or_default();
        match *fold {
            Fold::Best { extreme, tie_breakers, .. } => {
                let winners = sweep.winners(extreme, &own[..=tie_breakers]);
                columns.extend(own.iter().map(|column| column.take(&winners)));
            }
            _ => columns.push(sweep.sums(&own[0].decoded())?),
        }
    }
    Ok(Batch::new(columns))
}

struct Sweep<'a> {
    segmented: Segmented,
    asks: &'a [bool],
}

impl Sweep<'_> {
    /// Takes a state through the rows that do not ask, and answers the others from it.
    fn answers<S: Copy, T: Clone + Send>(
        &self,
        step: impl Fn(Option<S>, usize) -> S + Sync,
        answer: impl Fn(S, u32) -> T + Sync,
    ) -> Vec<T> {
        self.segmented.gather(|segment, answers| {
            let mut state = None;
            for &row in segment {
                if self.asks[row as usize] {
                    answers.extend(state.map(|state| answer(state, row)));
                } else {
                    state = Some(step(state, row as usize));
                }
            }
        })
    }

    /// `ranked` is the value, and then what breaks ties.
    fn winners(&self, extreme: Extreme, ranked: &[Column]) -> Vec<u32> {
        let key = |(at, column)| Key::new(column, at == 0 && extreme == Extreme::Max);
        let keys: Vec<Key> = ranked.iter().enumerate().map(key).collect();
        let better = |best: Option<u32>, row| {
            best.filter(|&best| compare(&keys, best, row as u32).is_le()).unwrap_or(row as u32)
        };
        self.answers(better, |best, _| best)
    }

    fn sums(&self, terms: &Column) -> Result<Column> {
        Ok(match terms {
            Column::Int(terms) => self.whole_sums(terms, &Type::Int)?,
            Column::Long(terms) => self.whole_sums(terms, &Type::Long)?,
            Column::Float(terms) => {
                Column::Float(self.real_sums(terms).into_iter().map(|sum| sum as f32).collect())
            }
            Column::Double(terms) => Column::Double(self.real_sums(terms).into()),
            other => return Err(Error::internal(format!("a running sum of {}", other.ty()))),
        })
    }

    fn whole_sums<T: Number + Into<i128> + TryFrom<i128>>(&self, terms: &[T], ty: &Type) -> Result<Column> {
        let sums = self.answers(
            |sum: Option<i128>, row| sum.unwrap_or(0) + Into::<i128>::into(terms[row]),
            |sum, _| T::try_from(sum).ok(),
        );
        let sums: Option<Vec<T>> = sums.into_iter().collect();
        sums.map(T::column).ok_or_else(|| Error::evaluation(format!("a sum overflows {ty}")))
    }

    fn real_sums<T: Number + Into<f64>>(&self, terms: &[T]) -> Vec<f64> {
        self.answers(|sum: Option<f64>, row| sum.unwrap_or(0.0) + Into::<f64>::into(terms[row]), |sum, _| sum)
    }
}
