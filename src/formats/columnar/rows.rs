//! A batch of one file's rows, on its way from arrays to columns.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, Int64Array};

use super::dataset::{Member, Origin};
use crate::error::Result;
use crate::formats::arrow;
use crate::formats::cast::naming_row;
use crate::formats::text::{Cells, Kind, Spelling};
use crate::limits::afford;
use crate::storage::{Column, Type};

const SLICE_BYTES: usize = 1 << 20;

/// What a column is read as.
pub(super) enum Goal {
    Ids,
    Weights,
    Typed(Type),
}

/// Rows of one file.
pub(super) struct Rows<'a> {
    pub member: &'a Member,
    /// For each column, unless the file has no array for it.
    pub arrays: Vec<Option<ArrayRef>>,
    pub within_file: Range<usize>,
}

impl Goal {
    fn convert(&self, array: &dyn Array) -> Result<Column> {
        match self {
            Self::Ids => arrow::to_ids(array),
            Self::Weights => arrow::to_column(array),
            Self::Typed(ty) => arrow::to_typed(array, ty),
        }
    }

    /// For a value in a folder's name, which is text.
    fn kind(&self) -> Kind {
        match self {
            Self::Ids => Kind::Id,
            Self::Weights => Kind::Weight,
            Self::Typed(ty) => Kind::Typed(ty.clone()),
        }
    }
}

impl Rows<'_> {
    /// The column of the array at `index`, or else of what the file has instead.
    pub fn column(&self, index: usize, origin: &Origin, goal: &Goal) -> Result<Column> {
        let Range { start: first, end } = self.within_file;
        match (origin, &self.arrays[index]) {
            (Origin::Stored(_, found), Some(array))
                if array.logical_null_count() > 0 || arrow::type_of(found).is_some() =>
            {
                naming_row(first, array.len(), |rows| goal.convert(&array.slice(rows.start, rows.len())))
            }
            (Origin::Stored(_, found), _) => Err(arrow::lacking(found)),
            (&Origin::Range { start, step }, _) => {
                let number = |row: usize| start.wrapping_add(step.wrapping_mul(row as i64));
                goal.convert(&Int64Array::from_iter_values((first..end).map(number)))
            }
            (Origin::Partition(value), _) => {
                let mut cell = Cells::new(&goal.kind());
                cell.push(value.as_ref().ok_or_else(arrow::missing)?.as_bytes(), Spelling::PLAIN)?;
                Ok(Column::repeat(&cell.finish().value(0), end - first))
            }
        }
    }

    pub fn copied_bytes(&self) -> usize {
        self.arrays.iter().flatten().map(|array| arrow::copied_bytes(array)).sum()
    }

    fn slice(&self, rows: Range<usize>) -> Self {
        let slice = |array: &ArrayRef| array.slice(rows.start, rows.len());
        let first = self.within_file.start;
        let arrays = self.arrays.iter().map(|array| array.as_ref().map(slice)).collect();
        Self { member: self.member, arrays, within_file: first + rows.start..first + rows.end }
    }

    /// Halves the rows until each slice is small, or is one row.
    pub fn slices(self) -> impl Iterator<Item = Result<Self>> + Send {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            loop {
                let rows = waiting.pop()?;
                let (count, bytes) = (rows.within_file.len(), rows.copied_bytes());
                if bytes <= SLICE_BYTES || count == 1 {
                    return Some(afford(bytes).map(|()| rows));
                }
                waiting.extend([rows.slice(count / 2..count), rows.slice(0..count / 2)]);
            }
        })
    }
}
