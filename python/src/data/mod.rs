//! Columns from Python: Arrow arrays, buffers of numbers, and any other values.

mod arrow;
mod buffer;
mod values;

use arrow_array::ArrayRef;
use graphq::{Result, Series};
use pyo3::prelude::*;

pub use self::arrow::{Chunks, arrow_columns, arrow_stream};
pub use self::values::value_of;
use crate::error::bad_data;

/// What may be done with memory that Python can still write to.
#[derive(Clone, Copy)]
pub enum Memory {
    /// The column may outlive the call that gave it.
    Copy,
    Borrow,
}

/// A column, converted as far as that needs the interpreter.
pub enum Data {
    Arrow(Vec<ArrayRef>),
    Values(Result<Series, values::Misfit>),
}

impl Data {
    pub fn of(column: &Bound<'_, PyAny>, memory: Memory) -> PyResult<Self> {
        if let Ok(chunks) = column.cast::<Chunks>() {
            return Ok(Self::Arrow(chunks.get().0.clone()));
        }
        Ok(match buffer::array_of(column, memory) {
            Some(array) => Self::Arrow(vec![array]),
            None => Self::Values(values::series_of(&column.try_iter()?.collect::<PyResult<Vec<_>>>()?)),
        })
    }

    /// The rows of an input mean something to the user, and those of a function's batch do not.
    pub fn into_series(self, names_row: bool) -> Result<Series> {
        match self {
            Self::Arrow(chunks) => {
                // The C interface takes a producer's word for its offsets and its UTF-8.
                chunks.iter().try_for_each(|chunk| chunk.to_data().validate_full()).map_err(bad_data)?;
                Series::from_arrow(&chunks)
            }
            Self::Values(series) => series.map_err(|values::Misfit { row, reason }| match names_row {
                true => bad_data(format!("row {row}: {reason}")),
                false => bad_data(reason),
            }),
        }
    }
}
