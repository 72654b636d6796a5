//! Comparisons, in the order of [`Value`], except that NaN is neither less nor greater.
//! Dictionary-encoded columns compare by code or by rank, without being decoded.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::{branch, mistyped, value_at, vectorized};
use crate::error::Result;
use crate::plan::Function;
use crate::storage::{Buffer, Codes, Column, DictionaryColumn, Number, Value, with_number};

/// The two tests that all comparisons come down to.
#[derive(Clone, Copy)]
struct Test {
    /// [`Ordering::Equal`] or [`Ordering::Less`].
    order: Ordering,
    negated: bool,
}

pub(super) fn compare(function: &Function, a: &Column, b: &Column) -> Result<Column> {
    let (order, negated, a, b) = match function {
        Function::Equal => (Ordering::Equal, false, a, b),
        Function::NotEqual => (Ordering::Equal, true, a, b),
        Function::Less => (Ordering::Less, false, a, b),
        _ => (Ordering::Less, true, b, a),
    };
    let test = Test { order, negated };
    let flags = test.vertices(a, b).or_else(|| test.plain(&a.decoded(), &b.decoded()));
    Ok(Column::Bool(flags.ok_or_else(|| mistyped(function, [a, b]))?.into()))
}

/// [`Function::Least`] or [`Function::Greatest`].
pub(super) fn extreme(function: &Function, a: &Column, b: &Column) -> Result<Column> {
    fn of_floats<T: Number>(is_least: bool, a: &[T], b: &[T]) -> Column {
        T::column(match is_least {
            true => vectorized::zip(a, b, |a, b| if (b < a) | is_nan(a) { b } else { a }),
            false => vectorized::zip(a, b, |a, b| if (a < b) | is_nan(a) { b } else { a }),
        })
    }
    let is_least = *function == Function::Least;
    match (a, b) {
        (Column::Float(a), Column::Float(b)) => Ok(of_floats(is_least, a, b)),
        (Column::Double(a), Column::Double(b)) => Ok(of_floats(is_least, a, b)),
        _ => {
            let (low, high) = if is_least { (b, a) } else { (a, b) };
            branch::blend(vectorized::flags(&compare(&Function::Less, low, high)?)?, b, a)
        }
    }
}

#[inline(always)]
fn is_nan<T: PartialOrd>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

impl Test {
    fn numbers<T: Copy + PartialOrd>(self, a: &[T], b: &[T]) -> Vec<bool> {
        match self.order {
            Ordering::Equal => {
                vectorized::zip(a, b, move |a, b| ((a == b) | is_nan(a) & is_nan(b)) ^ self.negated)
            }
            _ if self.negated => vectorized::zip(a, b, |a, b| a >= b),
            _ => vectorized::zip(a, b, |a, b| a < b),
        }
    }

    fn plain(self, a: &Column, b: &Column) -> Option<Vec<bool>> {
        let rows = 0..a.len().max(b.len());
        let passes = |order| (order == self.order) ^ self.negated;
        match (a, b) {
            _ if a.ty() != b.ty() => None,
            (Column::String(texts), Column::String(one)) | (Column::String(one), Column::String(texts))
                if self.order == Ordering::Equal && one.len() == 1 =>
            {
                // Most texts differ in their length or first byte, which spares the call to `memcmp`.
                let (wanted, bytes) = (one.bytes(0), &texts.bytes[..]);
                let is_wanted = |text: &[u8]| {
                    text.len() == wanted.len() && text.first() == wanted.first() && text == wanted
                };
                Some(texts.segments.ranges().map(|text| is_wanted(&bytes[text]) ^ self.negated).collect())
            }
            (Column::String(a), Column::String(b)) | (Column::Bytes(a), Column::Bytes(b)) => {
                let order = |row: usize| a.bytes(row.min(a.len() - 1)).cmp(b.bytes(row.min(b.len() - 1)));
                Some(rows.map(order).map(passes).collect())
            }
            (Column::Bool(a), Column::Bool(b)) => Some(self.numbers(a, b)),
            _ => with_number!(a.ty(), T => Some(self.numbers(T::items(a)?, T::items(b)?)), _ => {
                Some(rows.map(|row| passes(value_at(a, row).cmp(&value_at(b, row)))).collect())
            }),
        }
    }

    /// Compares codes for equality and ranks for order, if both sides have them.
    fn vertices(self, a: &Column, b: &Column) -> Option<Vec<bool>> {
        let by_code = self.order == Ordering::Equal;
        let keys = |coded: &DictionaryColumn| if by_code { coded.codes.listed() } else { ranks(coded) };
        match (a, b) {
            (Column::Dictionary(a), Column::Dictionary(b)) if Arc::ptr_eq(&a.dictionary, &b.dictionary) => {
                Some(self.numbers(&keys(a), &keys(b)))
            }
            (Column::Dictionary(coded), id) | (id, Column::Dictionary(coded)) if by_code && id.len() == 1 => {
                let code = ranks_of(coded, &id.value(0))
                    .next()
                    .map(|rank| coded.dictionary.ascending()[rank as usize]);
                Some(self.numbers(&keys(coded), &[code.unwrap_or(u32::MAX)]))
            }
            (Column::Dictionary(coded), id) if id.len() == 1 => {
                Some(self.numbers(&keys(coded), &[ranks_of(coded, &id.value(0)).start]))
            }
            (id, Column::Dictionary(coded)) if id.len() == 1 => {
                let opposite = Self { negated: !self.negated, ..self };
                Some(opposite.numbers(&keys(coded), &[ranks_of(coded, &id.value(0)).end]))
            }
            _ => None,
        }
    }
}

fn ranks(coded: &DictionaryColumn) -> Buffer<u32> {
    let ranks = coded.dictionary.ranks();
    match &coded.codes {
        Codes::Run(run) => ranks.slice(run.start as usize..run.end as usize),
        Codes::Listed(codes) => {
            // As a slice, so that the loop does not reload the buffer's pointer.
            let ranks: &[u32] = ranks;
            codes.iter().map(move |&code| ranks[code as usize]).collect()
        }
    }
}

/// The rank of `id`, or an empty range where it would be.
fn ranks_of(coded: &DictionaryColumn, id: &Value) -> Range<u32> {
    let id = id.as_i64().map_or_else(|| id.clone(), Value::Long);
    let ids = &coded.dictionary;
    if let Some((least, id)) = ids.consecutive_from().zip(id.as_i64()) {
        let below = |id: i128| (id - i128::from(least)).clamp(0, ids.len() as i128) as u32;
        return below(id.into())..below(i128::from(id) + 1);
    }
    match ids.ascending().binary_search_by(|&code| ids.ids().value(code as usize).cmp(&id)) {
        Ok(rank) => rank as u32..rank as u32 + 1,
        Err(rank) => rank as u32..rank as u32,
    }
}
