//! Lists of integers as words. Most are optional values, which have at most one item and need no dictionary.

use std::cmp::Ordering;

use super::codec::{ordered_column, ordered_words};
use super::numbering::{Numbering, Unknown};
use crate::error::{Error, Result};
use crate::limits::Lease;
use crate::storage::{Column, Type, positions};

/// A lone item that fits 63 bits is doubled, and the empty list is [`EMPTY`]. Any other list is numbered, and
/// has an odd word above that.
pub(crate) struct ShortLists {
    item: Type,
    others: Numbering,
}

const EMPTY: i64 = -1;
/// The word of the list numbered 0. It leaves one for a list that the numbering does not know.
const FIRST_NUMBERED: i64 = 3;

impl ShortLists {
    pub(super) fn new(item: Type, lease: Lease) -> Self {
        Self { others: Numbering::new(item.clone().list(), None, lease), item }
    }

    pub(super) fn encode(&self, column: &Column, unknown: Unknown) -> Result<Vec<i64>> {
        let Column::List(lists, items) = column else {
            return Err(Error::internal(format!("a {} column in place of a list", column.ty())));
        };
        let (first, items) = (lists.offset(0), ordered_words(&items.slice(lists.extent()))?);
        let word = |list: std::ops::Range<usize>| match items[list.start - first..list.end - first] {
            [] => EMPTY,
            [only] => only.checked_mul(2).unwrap_or(FIRST_NUMBERED),
            _ => FIRST_NUMBERED,
        };
        let mut words = Vec::from_iter(lists.ranges().map(word));
        let rows = positions(&words, |&word| is_numbered(word));
        if !rows.is_empty() {
            for (&row, number) in rows.iter().zip(self.others.encode(&column.take(&rows), unknown)?) {
                words[row as usize] += 2 * number;
            }
        }
        Ok(words)
    }

    pub(super) fn decode(&self, words: &[i64]) -> Result<Column> {
        let items = Vec::from_iter(words.iter().filter(|&&word| is_lone(word)).map(|word| word / 2));
        let short =
            Column::optional(words.iter().map(|&word| is_lone(word)), ordered_column(&self.item, &items));
        let rows = positions(words, |&word| is_numbered(word));
        if rows.is_empty() {
            return Ok(short);
        }
        let numbers = Vec::from_iter(rows.iter().map(|&row| (words[row as usize] - FIRST_NUMBERED) / 2));
        let mut places = Vec::from_iter(0..words.len() as u32);
        rows.iter().zip(words.len() as u32..).for_each(|(&row, place)| places[row as usize] = place);
        Ok(Column::concat(&short.ty(), &[&short, &self.others.decode(&numbers)?])?.take(&places))
    }

    /// Compares the lists behind two words.
    pub(super) fn compare(&self, a: i64, b: i64) -> Ordering {
        if is_numbered(a) || is_numbered(b) {
            let value = |word| self.decode(&[word]).map(|column| column.value(0)).ok();
            return value(a).cmp(&value(b));
        }
        (is_lone(a), a).cmp(&(is_lone(b), b))
    }
}

fn is_lone(word: i64) -> bool {
    word & 1 == 0
}

fn is_numbered(word: i64) -> bool {
    !is_lone(word) && word != EMPTY
}
