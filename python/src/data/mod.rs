//! Columns from Python: Arrow arrays, buffers of numbers, and any other values.

mod arrow;
mod buffer;
mod exact;
mod values;

use arrow_array::ArrayRef;
use graphq::{Result, Series, Type};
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
        if let Some(array) = buffer::array_of(column, memory) {
            return Ok(Self::Arrow(vec![array]));
        }
        let values = column.try_iter()?.collect::<PyResult<Vec<_>>>()?;
        // As arrays, they can still become any type that holds them.
        let first = values.iter().find(|value| !values::is_missing(value));
        if let Some(array) = first.is_some_and(exact::is_exact).then(|| exact::array_of(&values)).flatten() {
            return Ok(Self::Arrow(vec![array]));
        }
        let series = values::series_of(&values);
        let exact = series.is_err().then(|| exact::array_of(&values)).flatten();
        Ok(exact.map_or(Self::Values(series), |array| Self::Arrow(vec![array])))
    }

    /// What [`Frame::column_for`](graphq::Frame::column_for) gives.
    pub fn into_series_for(self, ty: &Type) -> Result<Series> {
        match self {
            Self::Arrow(chunks) => Series::from_arrow_for(validated(&chunks)?, ty),
            values => values.into_series(true),
        }
    }

    pub fn into_ids(self) -> Result<Series> {
        match self {
            Self::Arrow(chunks) => Series::ids_from_arrow(validated(&chunks)?),
            values => values.into_series(true),
        }
    }

    pub fn first_values(self, rows: usize) -> Vec<String> {
        match self {
            Self::Arrow(chunks) => validated(&chunks)
                .map(|chunks| Series::first_values_from_arrow(chunks, rows))
                .unwrap_or_default(),
            Self::Values(series) => {
                series.iter().flat_map(Series::values).take(rows).map(|it| it.to_string()).collect()
            }
        }
    }

    /// The rows of an input mean something to the user, and those of a function's batch do not.
    pub fn into_series(self, names_row: bool) -> Result<Series> {
        match self {
            Self::Arrow(chunks) => Series::from_arrow(validated(&chunks)?),
            Self::Values(series) => series.map_err(|values::Misfit { row, reason }| match names_row {
                true => bad_data(format!("row {row}: {reason}")),
                false => bad_data(reason),
            }),
        }
    }
}

/// The C interface takes a producer's word for its offsets and its UTF-8.
fn validated(chunks: &[ArrayRef]) -> Result<&[ArrayRef]> {
    chunks.iter().try_for_each(|chunk| chunk.to_data().validate_full()).map(|()| chunks).map_err(bad_data)
}
