//! What each row of a frame is about to be extended by: its partners in a join, or a list's items.

use std::ops::Range;

use super::expand::{Expansion, Pairs};
use super::frame::Frame;
use super::stage::Binding;
use crate::error::{Error, Result};
use crate::kernel::eval::BATCH;
use crate::limits::{check_addressable, column_bytes};
use crate::plan::Function;
use crate::storage::Column;

/// Long strings and lists travel in smaller batches.
const BATCH_BYTES: usize = 1 << 20;

pub(super) struct Matches<'a> {
    /// The positions of each row's matches.
    pub spans: Vec<Range<u32>>,
    pub values: Values,
    pub current: Option<&'a Sieve<'a>>,
}

/// Tells which of some positions hold a row that has not been replaced.
type Sieve<'a> = dyn Fn(&[u32]) -> Result<Vec<u32>> + Sync + 'a;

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
                return Ok(Self { spans, values: Values::Counting(*variable, firsts), current: None });
            }
        }
        let Column::List(lists, items) = frame.evaluate(value)? else {
            return Err(Error::internal(format!("{value} is not a list")));
        };
        check_addressable(lists.extent().end)?;
        let spans = lists.ranges().map(|list| list.start as u32..list.end as u32).collect();
        Ok(Self { spans, values: Values::Columns(vec![(*variable, Column::clone(&items))]), current: None })
    }

    pub fn batch_size(&self, frame: &Frame, live: &[usize]) -> usize {
        let added = if let Values::Columns(columns) = &self.values { &columns[..] } else { &[] };
        let carried = live.iter().map(|&variable| &frame.variables[variable]);
        let columns = carried.chain(added.iter().map(|(_, column)| column));
        let row_bytes: usize = columns.map(|column| column_bytes(column) / column.len().max(1)).sum();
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
        if let (Some(stretch), Values::Columns(columns), None) =
            (expansion.stretch(piece), &self.values, self.current)
        {
            // A scan, which copies nothing from its relation.
            let mut extended =
                frame.carried(live, stretch.len(), |column| column.take(&vec![0; stretch.len()]));
            for (variable, column) in columns {
                extended.variables[*variable] = column.slice(stretch.clone());
            }
            return Ok(extended);
        }
        let mut pairs = expansion.pairs(piece);
        if let Some(current) = self.current {
            let held = current(&pairs.positions)?;
            let pick = |items: &[u32]| held.iter().map(|&at| items[at as usize]).collect();
            pairs = Pairs { rows: pick(&pairs.rows), positions: pick(&pairs.positions) };
        }
        let mut extended = match pairs.rows.len() == frame.rows && expansion.is_one_to_one() {
            true => frame.carried(live, frame.rows, Column::clone),
            false => frame.take(live, &pairs.rows),
        };
        match &self.values {
            Values::Columns(columns) => {
                for (variable, column) in columns {
                    extended.variables[*variable] = column.take(&pairs.positions);
                }
            }
            Values::Counting(variable, firsts) => extended.variables[*variable] = count_from(firsts, &pairs),
        }
        Ok(extended)
    }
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
