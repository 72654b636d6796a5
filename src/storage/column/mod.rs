//! Typed columns.

mod compare;
mod concat;
mod dictionary;
mod extend;
mod number;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

pub(super) use concat::ColumnBuilder;
pub(crate) use dictionary::{Codes, DictionaryColumn};
pub(crate) use number::{Number, with_number};

use super::buffer::ITEMS_PER_TASK;
use super::types::Physical;
use super::{Buffer, Segments, Strings, Type, Value, large_vec};

/// Values of one physical type. A [`DictionaryColumn`] is an encoding of `int`, `long` or `String`, not a type.
#[derive(Clone, Debug)]
pub(crate) enum Column {
    Bool(Buffer<bool>),
    Int(Buffer<i32>),
    Long(Buffer<i64>),
    Float(Buffer<f32>),
    Double(Buffer<f64>),
    String(Strings),
    Bytes(Strings),
    List(Segments, Arc<Column>),
    Dictionary(DictionaryColumn),
}

impl Column {
    pub fn empty(ty: &Type) -> Self {
        Self::from_values(ty, std::iter::empty())
    }

    /// Builds a column a value at a time, for small data. Every value must have type `ty`.
    pub fn from_values<'a>(ty: &Type, values: impl Iterator<Item = &'a Value>) -> Self {
        if !ty.is_physical() {
            return Self::from_values(
                &ty.erased(),
                Vec::from_iter(values.map(|value| value.stored_as(ty))).iter(),
            );
        }
        macro_rules! only {
            ($pattern:pat => $item:expr) => {
                values.filter_map(|value| if let $pattern = value { Some($item) } else { None }).collect()
            };
        }
        match ty.physical() {
            Physical::Bool => Self::Bool(only!(Value::Bool(item) => *item)),
            Physical::Int => Self::Int(only!(Value::Int(item) => *item)),
            Physical::Long => Self::Long(only!(Value::Long(item) => *item)),
            Physical::Float => Self::Float(only!(Value::Float(item) => *item)),
            Physical::Double => Self::Double(only!(Value::Double(item) => *item)),
            Physical::String => Self::String(only!(Value::String(item) => item.as_bytes())),
            Physical::Bytes => Self::Bytes(only!(Value::Bytes(item) => item)),
            Physical::List(item) => {
                let lists: Vec<&[Value]> = only!(Value::List(_, items) => &**items);
                let items = Self::from_values(item, lists.concat().iter());
                Self::List(Segments::from_lengths(lists.iter().map(|list| list.len())), Arc::new(items))
            }
        }
    }

    /// Stores an [optional](Type::Optional) column. `values` has one for each row that is present.
    pub fn optional(present: impl Iterator<Item = bool>, values: Self) -> Self {
        Self::List(Segments::from_lengths(present.map(usize::from)), Arc::new(values))
    }

    pub fn repeat(value: &Value, rows: usize) -> Self {
        match *value {
            Value::Bool(item) => Self::Bool(vec![item; rows].into()),
            Value::Int(item) => Self::Int(vec![item; rows].into()),
            Value::Long(item) => Self::Long(vec![item; rows].into()),
            Value::Float(item) => Self::Float(vec![item; rows].into()),
            Value::Double(item) => Self::Double(vec![item; rows].into()),
            _ => Self::from_values(&value.ty(), std::iter::repeat_n(value, rows)),
        }
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Long(_) => Type::Long,
            Self::Float(_) => Type::Float,
            Self::Double(_) => Type::Double,
            Self::String(_) => Type::String,
            Self::Bytes(_) => Type::Bytes,
            Self::List(_, items) => items.ty().list(),
            Self::Dictionary(coded) => coded.ty.clone(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Bool(items) => items.len(),
            Self::Int(items) => items.len(),
            Self::Long(items) => items.len(),
            Self::Float(items) => items.len(),
            Self::Double(items) => items.len(),
            Self::String(items) | Self::Bytes(items) => items.len(),
            Self::List(lists, _) => lists.len(),
            Self::Dictionary(coded) => coded.codes.len(),
        }
    }

    /// One value, boxed: for constants and messages, not for loops over rows.
    pub fn value(&self, row: usize) -> Value {
        match self {
            Self::Bool(items) => Value::Bool(items[row]),
            Self::Int(items) => Value::Int(items[row]),
            Self::Long(items) => Value::Long(items[row]),
            Self::Float(items) => Value::Float(items[row]),
            Self::Double(items) => Value::Double(items[row]),
            Self::String(items) => items.text(row).into(),
            Self::Bytes(items) => Value::Bytes(items.bytes(row).into()),
            Self::List(lists, items) => {
                Value::List(items.ty(), lists.range(row).map(|at| items.value(at)).collect())
            }
            Self::Dictionary(_) => self.slice(row..row + 1).decoded().value(0),
        }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        match self {
            Self::Bool(items) => Self::Bool(items.slice(rows)),
            Self::Int(items) => Self::Int(items.slice(rows)),
            Self::Long(items) => Self::Long(items.slice(rows)),
            Self::Float(items) => Self::Float(items.slice(rows)),
            Self::Double(items) => Self::Double(items.slice(rows)),
            Self::String(items) => Self::String(items.slice(rows)),
            Self::Bytes(items) => Self::Bytes(items.slice(rows)),
            Self::List(lists, items) => Self::List(lists.slice(rows), items.clone()),
            Self::Dictionary(coded) => coded.with_codes(coded.codes.slice(rows)),
        }
    }

    /// The same numbers under a reference count of their own. Any other column is returned as it is.
    pub fn counted_apart(self) -> Self {
        match self {
            Self::Int(items) => Self::Int(items.counted_apart()),
            Self::Long(items) => Self::Long(items.counted_apart()),
            Self::Float(items) => Self::Float(items.counted_apart()),
            Self::Double(items) => Self::Double(items.counted_apart()),
            other => other,
        }
    }

    /// The given rows, in the given order. A dictionary encoding is kept.
    pub fn take(&self, rows: &[u32]) -> Self {
        match self {
            Self::Bool(items) => Self::Bool(pick(items, rows)),
            Self::Int(items) => Self::Int(pick(items, rows)),
            Self::Long(items) => Self::Long(pick(items, rows)),
            Self::Float(items) => Self::Float(pick(items, rows)),
            Self::Double(items) => Self::Double(pick(items, rows)),
            Self::String(items) => Self::String(items.take(rows)),
            Self::Bytes(items) => Self::Bytes(items.take(rows)),
            Self::List(lists, items) => {
                let ranges: Vec<_> = rows.iter().map(|&row| lists.range(row as usize)).collect();
                let taken = Segments::from_lengths(ranges.iter().map(Range::len));
                let mut positions = Vec::with_capacity(taken.extent().len());
                ranges.into_iter().for_each(|range| positions.extend(range.start as u32..range.end as u32));
                Self::List(taken, Arc::new(items.take(&positions)))
            }
            Self::Dictionary(coded) => coded.with_codes(Codes::Listed(match &coded.codes {
                Codes::Run(run) => gather(rows, |row| run.start + row as u32),
                Codes::Listed(codes) => pick(codes, rows),
            })),
        }
    }

    /// Each value in the text form of the logical type `ty`.
    pub fn formatted(&self, ty: &Type) -> Self {
        Self::String((0..self.len()).map(|row| self.value(row).typed(ty).to_string()).collect())
    }

    /// The same lists with their items changed, all in one call. Any other column is changed itself.
    pub fn map_items<E>(&self, change: impl FnOnce(&Self) -> Result<Self, E>) -> Result<Self, E> {
        let Self::List(lists, items) = self else { return change(self) };
        Ok(Self::List(lists.rebased(), Arc::new(change(&items.slice(lists.extent()))?)))
    }

    /// The same values, without dictionary encoding.
    pub fn decoded(&self) -> Self {
        match self {
            Self::Dictionary(coded) => coded.decode(),
            plain => plain.clone(),
        }
    }
}

/// A selection vector for [`Column::take`]: the positions of the items that pass, found without branches.
pub(crate) fn positions<T>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    passes: impl Fn(T) -> bool,
) -> Vec<u32> {
    let items = items.into_iter();
    let (mut positions, mut count) = (vec![0; items.len()], 0);
    for (position, item) in items.enumerate() {
        positions[count] = position as u32;
        count += usize::from(passes(item));
    }
    positions.truncate(count);
    positions
}

fn pick<T: Copy + Send + Sync + 'static>(items: &[T], rows: &[u32]) -> Buffer<T> {
    gather(rows, move |row| items[row])
}

fn gather<T: Send + Sync + 'static>(
    rows: &[u32],
    item: impl Fn(usize) -> T + Copy + Send + Sync,
) -> Buffer<T> {
    if rows.len() <= ITEMS_PER_TASK {
        return rows.iter().map(move |&row| item(row as usize)).collect();
    }
    let mut items = large_vec(rows.len());
    items.par_extend(rows.par_iter().with_min_len(ITEMS_PER_TASK).map(move |&row| item(row as usize)));
    items.into()
}
