//! Values of any type as 64-bit words, and back.

use std::cmp::Ordering;
use std::sync::Arc;

use super::gather;
use super::numbering::{Numbering, Unknown};
use super::short_lists::ShortLists;
use crate::error::{Error, Result};
use crate::kernel::simd::{Simd, vectorize};
use crate::limits::Limits;
use crate::storage::{Batch, Buffer, Column, Dictionary, Number, Type};

/// Rows as a vector of words for each column.
#[derive(Clone, Default)]
pub(crate) struct Words {
    pub rows: usize,
    pub columns: Vec<Vec<i64>>,
}

/// Gives equal words to equal values, however their columns are encoded. Threads can share one.
pub(crate) enum Codec {
    /// Of numbers and booleans, whose words also order as they do.
    Ordered(Type),
    Numbered(Box<Numbering>),
    ShortLists(Box<ShortLists>),
}

impl Codec {
    /// A codec that is fastest on columns encoded by `dictionary`, and gives such columns back.
    pub fn new(ty: &Type, dictionary: Option<Arc<Dictionary>>, limits: &Limits) -> Self {
        match dictionary {
            None if ty.is_number() || *ty == Type::Bool => Self::Ordered(ty.clone()),
            None if let Type::List(item) = ty
                && (item.is_integer() || **item == Type::Bool) =>
            {
                Self::ShortLists(Box::new(ShortLists::new(Type::clone(item), limits.empty_lease())))
            }
            _ => Self::Numbered(Box::new(Numbering::new(ty.clone(), dictionary, limits.empty_lease()))),
        }
    }

    pub fn like(column: &Column, limits: &Limits) -> Self {
        Self::new(&column.ty(), Self::dictionary_of(column), limits)
    }

    pub fn dictionary_of(column: &Column) -> Option<Arc<Dictionary>> {
        if let Column::Dictionary(coded) = column { Some(coded.dictionary.clone()) } else { None }
    }

    pub fn encode(&self, column: &Column) -> Result<Vec<i64>> {
        match self {
            Self::Ordered(_) => ordered_words(column),
            Self::Numbered(numbering) => numbering.encode(column, Unknown::Add),
            Self::ShortLists(lists) => lists.encode(column, Unknown::Add),
        }
    }

    /// As [`encode`](Self::encode), for the probe side: an unknown value is not added, and matches nothing.
    pub fn look_up(&self, column: &Column) -> Result<Vec<i64>> {
        match self {
            Self::Ordered(_) => ordered_words(column),
            Self::Numbered(numbering) => numbering.encode(column, Unknown::Mark),
            Self::ShortLists(lists) => lists.encode(column, Unknown::Mark),
        }
    }

    pub fn decode(&self, words: &[i64]) -> Result<Column> {
        match self {
            Self::Ordered(ty) => Ok(ordered_column(ty, words)),
            Self::Numbered(numbering) => numbering.decode(words),
            Self::ShortLists(lists) => lists.decode(words),
        }
    }

    /// Words order as their values do up to this one. That of NaN is beyond it.
    pub fn greatest_word(&self) -> i64 {
        if matches!(self, Self::Ordered(ty) if ty.is_float()) { float_word(f64::INFINITY) } else { i64::MAX }
    }

    /// Compares the values behind two words. Drop it before encoding more.
    pub fn order(&self) -> impl Fn(i64, i64) -> Ordering {
        let numbered = if let Self::Numbered(numbering) = self { Some(numbering.order()) } else { None };
        move |a, b| match &numbered {
            Some(order) if a != b => order(a as usize, b as usize),
            None if let Self::ShortLists(lists) = self => lists.compare(a, b),
            _ => a.cmp(&b),
        }
    }
}

impl Words {
    pub fn encode(codecs: &[Codec], batch: &Batch) -> Result<Self> {
        let columns = codecs.iter().zip(&batch.columns).map(|(codec, column)| codec.encode(column));
        Ok(Self { rows: batch.rows, columns: columns.collect::<Result<_>>()? })
    }

    pub fn decode(&self, codecs: &[Codec]) -> Result<Batch> {
        let columns = codecs.iter().zip(&self.columns).map(|(codec, words)| codec.decode(words));
        Ok(Batch { rows: self.rows, columns: columns.collect::<Result<_>>()? })
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self::gather(&self.columns, rows)
    }

    pub fn gather<'a>(columns: impl IntoIterator<Item = &'a Vec<i64>>, rows: &[u32]) -> Self {
        let columns = columns.into_iter().map(|words| gather(words, rows).collect());
        Self { rows: rows.len(), columns: columns.collect() }
    }
}

pub(super) fn ordered_words(column: &Column) -> Result<Vec<i64>> {
    Ok(match column {
        Column::Bool(items) => convert(items, i64::from),
        Column::Int(items) => convert(items, i64::from),
        Column::Long(items) => items.to_vec(),
        Column::Float(items) => convert(items, |item| float_word(item.into())),
        Column::Double(items) => convert(items, float_word),
        Column::Dictionary(_) => ordered_words(&column.decoded())?,
        other => return Err(Error::internal(format!("a {} column in place of a number", other.ty()))),
    })
}

pub(super) fn ordered_column(ty: &Type, words: &[i64]) -> Column {
    match ty {
        Type::Bool => Column::Bool(convert(words, |word| word != 0).into()),
        Type::Int => Column::Int(convert(words, |word| word as i32).into()),
        Type::Float => Column::Float(convert(words, |word| float_of(word) as f32).into()),
        Type::Double => Column::Double(convert(words, float_of).into()),
        _ => Column::Long(Buffer::from(words.to_vec())),
    }
}

#[inline(always)]
fn float_word(value: f64) -> i64 {
    value.sort_key() as i64 ^ i64::MIN
}

/// The float that a word stands for.
#[inline(always)]
fn float_of(word: i64) -> f64 {
    f64::from_bits((word ^ (word >> 63 & i64::MAX)) as u64)
}

pub(super) fn convert<A: Copy, B>(items: &[A], convert: impl Fn(A) -> B) -> Vec<B> {
    let mut converted = Vec::with_capacity(items.len());
    vectorize!(Simd::chosen(), || converted.extend(items.iter().map(|&item| convert(item))));
    converted
}
