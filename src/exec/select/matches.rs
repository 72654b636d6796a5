//! What each row of a frame is about to be extended by: its partners in a join, or a list's items.

use std::ops::Range;

use super::expand::{Expansion, Pairs};
use super::frame::Frame;
use super::stage::Binding;
use crate::error::{Error, Result};
use crate::kernel::eval::{self, BATCH};
use crate::limits::{check_addressable, column_bytes, take_affordably};
use crate::plan::{Expr, Function};
use crate::storage::Column;

/// Long strings and lists travel in smaller batches.
const BATCH_BYTES: usize = 1 << 20;
/// Testing a row's matches where they lie pays if copying the row to each would move this much.
const BYTES_WORTH_A_TEST: usize = 1 << 10;

pub(super) struct Matches<'a> {
    /// The positions of each row's matches.
    pub spans: Vec<Range<u32>>,
    pub values: Values,
    pub selection: Selection<'a>,
}

/// Which of the positions in the spans are kept.
pub(super) enum Selection<'a> {
    All,
    /// Those that this picks from a list of them.
    Picked(&'a (dyn Fn(&[u32]) -> Result<Vec<u32>> + Sync)),
    /// All, but each stands for the position that this list has there.
    Listed(&'a [u32]),
    /// Those that meet a condition.
    Passing(&'a Expr),
}

/// The values of the new variables.
pub(super) enum Values {
    /// Each variable, and a column to read at the positions.
    Columns(Vec<(usize, Column)>),
    /// A variable that counts up from each row's integer, so that a range is never built.
    Counting(usize, Column),
}

impl Matches<'_> {
    pub fn of_list(Binding { variable, value, .. }: &Binding, frame: &Frame) -> Result<Self> {
        if let Some((Function::Range, [first, end])) = value.as_call() {
            let firsts = frame.evaluate(first)?.decoded();
            if let Some(spans) = counts(&firsts, &frame.evaluate(end)?.decoded()) {
                return Ok(Self {
                    spans,
                    values: Values::Counting(*variable, firsts),
                    selection: Selection::All,
                });
            }
        }
        let Column::List(lists, items) = frame.evaluate(value)? else {
            return Err(Error::internal(format!("{value:?} is not a list")));
        };
        check_addressable(lists.extent().end)?;
        let spans = lists.ranges().map(|list| list.start as u32..list.end as u32).collect();
        Ok(Self {
            spans,
            values: Values::Columns(vec![(*variable, Column::clone(&items))]),
            selection: Selection::All,
        })
    }

    /// Whether to apply `condition` as a [`Selection::Passing`], and not to the extended rows.
    pub fn are_long_for(&self, condition: &Expr, frame: &Frame) -> bool {
        let copied = row_bytes(condition.variables().into_iter().map(|variable| &frame.variables[variable]));
        let matches: usize = self.spans.iter().map(|span| (span.end - span.start) as usize).sum();
        matches.saturating_mul(copied) >= BYTES_WORTH_A_TEST * frame.rows
    }

    fn added(&self) -> &[(usize, Column)] {
        if let Values::Columns(columns) = &self.values { columns } else { &[] }
    }

    /// Tests a slice of the relation against one row at a time, which copies neither.
    fn passing(&self, condition: &Expr, frame: &Frame, expansion: &Expansion, piece: usize) -> Result<Pairs> {
        let (mut pairs, mut variables, read) =
            (Pairs::default(), frame.variables.clone(), condition.variables());
        for (row, slice) in expansion.slices(piece) {
            for &variable in read.iter().filter(|&&variable| frame.variables[variable].len() > 0) {
                variables[variable] = frame.variables[variable].slice(row..row + 1);
            }
            for (variable, column) in self.added() {
                variables[*variable] = column.slice(slice.clone());
            }
            let passed = eval::matching(condition, &variables, slice.len())?;
            pairs.positions.extend(passed.iter().map(|offset| slice.start as u32 + offset));
            pairs.rows.resize(pairs.positions.len(), row as u32);
        }
        Ok(pairs)
    }

    pub fn batch_size(&self, frame: &Frame, live: &[usize]) -> usize {
        let carried = live.iter().map(|&variable| &frame.variables[variable]);
        let row_bytes = row_bytes(carried.chain(self.added().iter().map(|(_, column)| column)));
        (BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH)
    }

    /// One piece of the extended rows.
    pub fn extend(
        &self,
        frame: &Frame,
        live: &[usize],
        expansion: &Expansion,
        piece: usize,
    ) -> Result<Frame> {
        if let (Some(slice), Values::Columns(columns), Selection::All) =
            (expansion.slice(piece), &self.values, &self.selection)
        {
            // A scan, which copies nothing from its relation.
            let mut extended =
                frame.carried(live, slice.len(), |column| take_affordably(column, &vec![0; slice.len()]))?;
            for (variable, column) in columns {
                extended.variables[*variable] = column.slice(slice.clone());
            }
            return Ok(extended);
        }
        let pairs = match self.selection {
            Selection::All => expansion.pairs(piece),
            Selection::Listed(listed) => {
                let mut pairs = expansion.pairs(piece);
                pairs.positions.iter_mut().for_each(|at| *at = listed[*at as usize]);
                pairs
            }
            Selection::Picked(picked) => {
                let pairs = expansion.pairs(piece);
                let held = picked(&pairs.positions)?;
                let pick = |items: &[u32]| held.iter().map(|&at| items[at as usize]).collect();
                Pairs { rows: pick(&pairs.rows), positions: pick(&pairs.positions) }
            }
            Selection::Passing(condition) => self.passing(condition, frame, expansion, piece)?,
        };
        let mut extended = match expansion.is_one_to_one() {
            true => frame.take(live, &pairs.rows)?,
            false => frame.carried(live, pairs.rows.len(), |column| take_affordably(column, &pairs.rows))?,
        };
        match &self.values {
            Values::Columns(columns) => {
                for (variable, column) in columns {
                    extended.variables[*variable] = take_affordably(column, &pairs.positions)?;
                }
            }
            Values::Counting(variable, firsts) => extended.variables[*variable] = count_from(firsts, &pairs),
        }
        Ok(extended)
    }
}

fn row_bytes<'a>(columns: impl Iterator<Item = &'a Column>) -> usize {
    columns.map(|column| column_bytes(column) / column.len().max(1)).sum()
}

/// `None` if a range is too long to count out.
fn counts(firsts: &Column, ends: &Column) -> Option<Vec<Range<u32>>> {
    fn counts<T: Copy + Into<i64>>(firsts: &[T], ends: &[T]) -> Option<Vec<Range<u32>>> {
        let span = |first: i64, end: i64| Some(0..u32::try_from(end.max(first).abs_diff(first)).ok()?);
        firsts.iter().zip(ends).map(|(&first, &end)| span(first.into(), end.into())).collect()
    }
    match (firsts, ends) {
        (Column::Int(firsts), Column::Int(ends)) => counts(firsts, ends),
        (Column::Long(firsts), Column::Long(ends)) => counts(firsts, ends),
        _ => None,
    }
}

fn count_from(firsts: &Column, pairs: &Pairs) -> Column {
    let steps = pairs.positions.iter();
    match firsts.take(&pairs.rows) {
        Column::Int(firsts) => {
            Column::Int(firsts.iter().zip(steps).map(|(first, &n)| first.wrapping_add_unsigned(n)).collect())
        }
        Column::Long(firsts) => {
            Column::Long(firsts.iter().zip(steps).map(|(first, &n)| first + i64::from(n)).collect())
        }
        other => other,
    }
}
