//! Putting rows in order. NaN comes last, whichever way a column runs.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::tasks::in_pieces;
use crate::error::Result;
use crate::kernel::eval;
use crate::limits::{Limits, check_addressable};
use crate::parallel::{self, ROWS_PER_TASK};
use crate::plan::{Expr, Function};
use crate::storage::{Batch, Codes, Column, DictionaryColumn, Number, large_vec};

/// Rows enough to bound the first few of many, and few enough to sort in no time.
const SAMPLE_ROWS: usize = 1 << 15;
/// Rows that tie on this many digits are compared whole, which bounds the recursion.
const MOST_LEVELS: usize = 32;

/// The first `limit` rows in the order of `keys`, or any of them if there is no key.
pub(super) fn top(batch: &Batch, keys: &[(usize, bool)], limit: usize, limits: &Limits) -> Result<Batch> {
    let Some(&(leading, descending)) = keys.first().filter(|_| limit > 0) else {
        return Ok(batch.slice(0..limit.min(batch.rows)));
    };
    check_addressable(batch.rows)?;
    let stride = batch.rows / SAMPLE_ROWS.max(limit.saturating_mul(16));
    let mut candidates = batch.clone();
    if stride > 1 {
        // No row after the last of a sample's first `limit` can be among the first of all.
        let sample = batch.take(&(0..batch.rows as u32).step_by(stride).collect::<Vec<_>>());
        let bound = sorted(&sample, keys, Some(limit))?.columns[leading].value(limit - 1);
        let mut sides = vec![Expr::Constant(bound.clone()), Expr::Variable(leading, bound.ty())];
        if descending {
            sides.reverse();
        }
        let is_within = Expr::condition(Function::Not, [Expr::condition(Function::Less, sides)]);
        let parts = in_pieces(batch.rows, 4 * eval::BATCH, limits, |rows| {
            let part = batch.slice(rows);
            Ok(part.take(&eval::matching(&is_within, &part.columns, part.rows)?))
        })?;
        candidates = Batch::concat(&batch.types(), &parts)?;
    }
    let _lease = limits.lease(candidates.rows * size_of::<u64>() * (2 + batch.columns.len()))?;
    sorted(&candidates, keys, Some(limit))
}

/// Each key is a column and whether it descends. The other columns break ties, so that the order
/// is the same on any number of threads.
pub(crate) fn sorted(batch: &Batch, keys: &[(usize, bool)], limit: Option<usize>) -> Result<Batch> {
    let others = (0..batch.columns.len()).filter(|&column| keys.iter().all(|key| key.0 != column));
    let keys = keys.iter().copied().chain(others.map(|column| (column, false)));
    let keys: Vec<_> = keys.map(|(column, descending)| (&batch.columns[column], descending)).collect();
    Ok(if keys.is_empty() { batch.clone() } else { batch.take(&order(&keys, limit)?) })
}

/// The first `limit` rows of some columns, each with whether it descends.
pub(super) fn order(keys: &[(&Column, bool)], limit: Option<usize>) -> Result<Vec<u32>> {
    let rows = keys.first().map_or(0, |(column, _)| column.len());
    check_addressable(rows)?;
    let mut flat = Vec::new();
    for &(column, descending) in keys {
        flat.extend(flattened(column)?.into_iter().map(|column| (column, descending)));
    }
    let keys: Vec<Key> = flat.iter().map(|(column, descending)| Key::new(column, *descending)).collect();
    let mut entries = large_vec(rows);
    entries.extend((0..rows as u32).map(|row| (0, row)));
    if let Some(limit) = limit.filter(|&limit| limit < rows) {
        let order = Order::of(&keys);
        entries.select_nth_unstable_by(limit, |a, b| order.compare(a.1, b.1));
        entries.truncate(limit);
    }
    sort_entries(&mut entries, &keys);
    Ok(entries.iter().map(|&(_, row)| row).collect())
}

/// Columns that order rows as this one does. Lists of at most one item, as optional values are, become two
/// that have digits.
fn flattened(column: &Column) -> Result<Vec<Column>> {
    match column {
        Column::List(lists, items) if lists.ranges().all(|list| list.len() <= 1) => {
            let optional = Expr::Variable(0, items.ty().optional());
            let evaluate = |part| eval::evaluate(part, std::slice::from_ref(column), column.len());
            [optional.is_present(), optional.unwrapped()].iter().map(evaluate).collect()
        }
        _ => Ok(vec![column.clone()]),
    }
}

/// Makes `entries` the first `limit` of `rows`, in any order. Most rows cost one comparison.
/// Each row comes after a word, and `order` decides only between rows with the same word.
pub(super) fn keep_first(
    rows: impl Iterator<Item = (u64, u32)>,
    order: Order,
    limit: usize,
    entries: &mut Vec<(u64, u32)>,
) {
    let compare = |a: &(u64, u32), b: &(u64, u32)| a.0.cmp(&b.0).then_with(|| order.compare(a.1, b.1));
    let cut = |entries: &mut Vec<(u64, u32)>| {
        let first_out = *entries.select_nth_unstable_by(limit, compare).1;
        entries.truncate(limit);
        first_out
    };
    let (mut bound, most) = (None, limit.saturating_mul(2).saturating_add(4));
    entries.clear();
    for entry in rows {
        if bound.is_none_or(|bound| compare(&entry, &bound).is_lt()) {
            entries.push(entry);
            if entries.len() > most {
                bound = Some(cut(entries));
            }
        }
    }
    if entries.len() > limit {
        cut(entries);
    }
}

/// Sorts the rows in `entries`. The word beside each is scratch space.
pub(super) fn sort_entries(entries: &mut [(u64, u32)], keys: &[Key]) {
    arrange(entries, keys, 0, MOST_LEVELS);
}

/// Sorts rows that agree up to the `digit` of the first key. A digit travels with its row, so no
/// comparison touches other memory, and only rows that tie on it look at the next.
fn arrange(entries: &mut [(u64, u32)], keys: &[Key], digit: usize, levels: usize) {
    let Some(key) = keys.first().filter(|_| entries.len() > 1) else { return };
    if levels == 0 || matches!(key.column, Column::List(..)) {
        return entries.sort_unstable_by(|a, b| Order::Keys(keys).compare(a.1, b.1));
    }
    let fill = |entries: &mut [(u64, u32)]| {
        entries.iter_mut().for_each(|(word, row)| *word = key.digit(*row, digit));
    };
    let settle = |tied: &mut [(u64, u32)]| match key.goes_on_after(tied[0].0) {
        true => arrange(tied, keys, digit + 1, levels - 1),
        false => arrange(tied, &keys[1..], 0, levels - 1),
    };
    if entries.len() <= ROWS_PER_TASK {
        fill(entries);
        entries.sort_unstable_by_key(|entry| entry.0);
        entries.chunk_by_mut(|a, b| a.0 == b.0).for_each(settle);
    } else {
        parallel::for_each(entries.chunks_mut(ROWS_PER_TASK), fill);
        entries.par_sort_unstable_by_key(|entry| entry.0);
        entries.par_chunk_by_mut(|a, b| a.0 == b.0).for_each(settle);
    }
}

/// Compares rows by some keys. A lone column of numbers is held directly, so a loop keeps it in registers.
#[derive(Clone, Copy)]
pub(super) enum Order<'a> {
    Longs(&'a [i64], u64),
    Doubles(&'a [f64], u64),
    Keys(&'a [Key<'a>]),
}

impl<'a> Order<'a> {
    pub fn of(keys: &'a [Key<'a>]) -> Self {
        match keys {
            [Key { column: Column::Long(items), flip }] => Self::Longs(items, *flip),
            [Key { column: Column::Double(items), flip }] => Self::Doubles(items, *flip),
            _ => Self::Keys(keys),
        }
    }

    #[inline(always)]
    pub fn compare(self, a: u32, b: u32) -> Ordering {
        #[inline(always)]
        fn numbers(items: &[impl Number], flip: u64, a: u32, b: u32) -> Ordering {
            items[a as usize].directed_key(flip).cmp(&items[b as usize].directed_key(flip))
        }
        match self {
            Self::Longs(items, flip) => numbers(items, flip, a, b),
            Self::Doubles(items, flip) => numbers(items, flip, a, b),
            Self::Keys(keys) => keys
                .iter()
                .map(|key| key.compare(a, b))
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal),
        }
    }
}

/// A column to sort by. Its values are spelled in 64-bit digits that order as they do.
pub(super) struct Key<'a> {
    column: &'a Column,
    /// All ones if it descends.
    flip: u64,
}

impl<'a> Key<'a> {
    /// A text's digit has this many bytes, and then how many are left, up to one more.
    const TEXT_BYTES: usize = 7;

    pub fn new(column: &'a Column, descending: bool) -> Self {
        Self { column, flip: if descending { !0 } else { 0 } }
    }

    /// Of some columns, each with whether it descends.
    pub fn all(rows: &'a Batch, order: &[(usize, bool)]) -> Vec<Self> {
        order.iter().map(|&(column, descending)| Self::new(&rows.columns[column], descending)).collect()
    }

    #[inline(always)]
    fn digit(&self, row: u32, digit: usize) -> u64 {
        let at = row as usize;
        self.flip
            ^ match self.column {
                Column::Bool(items) => items[at].into(),
                Column::Int(items) => items[at].sort_key(),
                Column::Long(items) => items[at].sort_key(),
                Column::Float(items) => return items[at].directed_key(self.flip),
                Column::Double(items) => return items[at].directed_key(self.flip),
                Column::Dictionary(DictionaryColumn { codes, dictionary, .. }) => match codes {
                    Codes::Run(run) => dictionary.ranks()[run.start as usize + at].into(),
                    Codes::Listed(codes) => dictionary.ranks()[codes[at] as usize].into(),
                },
                Column::String(items) | Column::Bytes(items) => {
                    let rest = &items.bytes(at)[digit * Self::TEXT_BYTES..];
                    let byte = |at: usize| rest.get(at).copied().unwrap_or(0);
                    let word = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(byte));
                    u64::from_be_bytes(word) & !0xff | rest.len().min(Self::TEXT_BYTES + 1) as u64
                }
                Column::List(..) => 0,
            }
    }

    /// Whether the first digit alone orders a column's values.
    pub fn has_one_digit(column: &Column) -> bool {
        !matches!(column, Column::String(_) | Column::Bytes(_) | Column::List(..))
    }

    /// Of each row.
    pub fn first_digits(&self) -> Vec<u64> {
        match self.column {
            Column::Int(items) => items.iter().map(|item| item.sort_key() ^ self.flip).collect(),
            Column::Long(items) => items.iter().map(|item| item.sort_key() ^ self.flip).collect(),
            Column::Double(items) => items.iter().map(|item| item.directed_key(self.flip)).collect(),
            Column::Dictionary(DictionaryColumn { codes: Codes::Listed(codes), dictionary, .. }) => {
                let ranks = &dictionary.ranks()[..];
                codes.iter().map(|&code| u64::from(ranks[code as usize]) ^ self.flip).collect()
            }
            column => (0..column.len() as u32).map(|row| self.digit(row, 0)).collect(),
        }
    }

    fn goes_on_after(&self, digit: u64) -> bool {
        matches!(self.column, Column::String(_) | Column::Bytes(_))
            && usize::from((digit ^ self.flip) as u8) > Self::TEXT_BYTES
    }

    pub fn compare(&self, a: u32, b: u32) -> Ordering {
        let (first, second) =
            if self.flip == 0 { (a as usize, b as usize) } else { (b as usize, a as usize) };
        match self.column {
            Column::String(items) | Column::Bytes(items) => items.bytes(first).cmp(items.bytes(second)),
            Column::List(lists, items) => {
                let (a, b, items) = (lists.range(first), lists.range(second), Key::new(items, false));
                let mut pairs = a.clone().zip(b.clone()).map(|(a, b)| items.compare(a as u32, b as u32));
                pairs.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
            }
            _ => self.digit(a, 0).cmp(&self.digit(b, 0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_and_numbers_sort_as_their_values_do() {
        let stems = ["", "a", "a\0", "abcdefg", "abcdefg\0", "abcdefgh", &"long ".repeat(80)];
        let texts = (0..400).map(|row| format!("{}{}", stems[row % 7], "é1".repeat(row % 5)));
        let numbers = (0..400).map(|row| [f64::NAN, -1.5, 0.0, 2.0][row % 11 % 4]);
        let batch = Batch::new(vec![Column::String(texts.collect()), Column::Double(numbers.collect())]);
        let rows = |batch: &Batch| (0..batch.rows).map(|row| batch.row(row)).collect::<Vec<_>>();
        let mut expected = rows(&batch);
        expected.sort();
        assert_eq!(rows(&sorted(&batch, &[], None).unwrap()), expected);
        let is_nan = |row: &[crate::Value]| row[1].as_f64().is_some_and(f64::is_nan);
        expected.sort_by(|a, b| b[0].cmp(&a[0]).then(is_nan(a).cmp(&is_nan(b))).then(b[1].cmp(&a[1])));
        assert_eq!(rows(&sorted(&batch, &[(0, true), (1, true)], Some(300)).unwrap()), expected[..300]);
    }
}
