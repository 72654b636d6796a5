//! A batch of one file's rows, on its way from arrays to columns.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::{Array, ArrayRef, Int64Array};

use super::dataset::{Member, Origin};
use crate::error::Result;
use crate::formats::arrow;
use crate::formats::batches::small_slices;
use crate::formats::cast::naming_row;
use crate::formats::messages::missing;
use crate::formats::retype::is_parsed;
use crate::formats::text::{Cells, Kind};
use crate::limits::afford;
use crate::storage::{Column, Series, Type};

pub(super) struct FileBatch<'a> {
    pub member: &'a Member,
    /// The decoded columns, by their positions in the file.
    pub arrays: BTreeMap<usize, ArrayRef>,
    pub within_file: Range<usize>,
}

impl FileBatch<'_> {
    /// The column at a position in the dataset.
    pub fn column(&self, position: usize, kind: &Kind) -> Result<Column> {
        let rows = self.within_file.clone();
        let convert = |array: &dyn Array| match kind {
            Kind::Id => arrow::to_ids(array),
            Kind::Typed(ty) => arrow::to_typed(array, ty),
            Kind::OptionalText => arrow::to_typed(array, &Type::String),
            _ => arrow::to_column(array),
        };
        match self.member.origin(position)? {
            Origin::Stored(at, found) => match &self.arrays[at] {
                array if array.logical_null_count() == 0 && arrow::type_of(found).is_none() => {
                    Err(arrow::lacking(found))
                }
                array => {
                    naming_row(rows.start, array.len(), |rows| convert(&array.slice(rows.start, rows.len())))
                }
            },
            Origin::Range(index) => convert(&Int64Array::from_iter_values(index.values(rows))),
            Origin::Partition(value) => Ok(partition(value.as_deref(), kind)?.take(&vec![0; rows.len()])),
        }
    }

    pub fn copied_bytes(&self) -> usize {
        self.arrays.values().map(|array| arrow::copied_bytes(array)).sum()
    }

    fn slice(&self, rows: Range<usize>) -> Self {
        let first = self.within_file.start;
        let arrays =
            self.arrays.iter().map(|(&at, array)| (at, array.slice(rows.start, rows.len()))).collect();
        Self { member: self.member, arrays, within_file: first + rows.start..first + rows.end }
    }

    pub fn slices(&self) -> impl Iterator<Item = Result<Self>> + Send {
        let ranges = small_slices(self.within_file.len(), |rows| self.slice(rows).copied_bytes());
        ranges.map(|rows| self.slice(rows)).map(|slice| afford(slice.copied_bytes()).map(|()| slice))
    }
}

/// The column of one row that the name of a folder gives.
fn partition(value: Option<&str>, kind: &Kind) -> Result<Column> {
    match (value, kind) {
        (Some(value), Kind::Typed(ty)) if is_parsed(ty.required()) => {
            Ok(Series::from(vec![value]).cast(ty)?.0)
        }
        (Some(value), _) => Cells::single(kind, value),
        (None, Kind::Typed(Type::Optional(item))) => {
            Ok(Column::optional([false].into_iter(), Column::empty(item)))
        }
        (None, _) => Err(missing("a value is missing")),
    }
}
