//! The Arrow PyCapsule interface, which needs no Arrow package on either side.

use std::ffi::CStr;
use std::ptr::NonNull;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{ArrayReader, ArrayRef, RecordBatch, RecordBatchIterator, make_array, new_empty_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType, TimeUnit};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::{Memory, buffer};
use crate::error::{bad_data, raise};
use crate::series::Series;
use crate::times::zone_name;

const STREAM: &CStr = c"arrow_array_stream";

/// The arrays of one column, of which there is at least one.
#[pyclass(frozen, module = "graphq._native")]
pub struct Chunks(pub Vec<ArrayRef>);

#[pymethods]
impl Chunks {
    /// A copy of a packed array of numbers, less those that are `missing`. With a `unit`, as NumPy's
    /// `M8[ns]` or `m8[s]`, they count times, which may have a `zone`.
    #[staticmethod]
    #[pyo3(signature = (numbers, missing, unit=None, zone=None))]
    fn of_numbers(
        numbers: &Bound<'_, PyAny>,
        missing: &Bound<'_, PyAny>,
        unit: Option<&str>,
        zone: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let packed = |array| {
            buffer::array_of(array, Memory::Copy).ok_or_else(|| raise(bad_data("this array is not packed")))
        };
        let (numbers, missing) = (packed(numbers)?, packed(missing)?);
        let nulls = missing.as_boolean_opt().map(|missing| NullBuffer::new(!missing.values()));
        let ty = unit.map_or(Ok(numbers.data_type().clone()), |unit| time_type(unit, zone))?;
        let data = numbers.to_data().into_builder().data_type(ty).nulls(nulls).build();
        Ok(Self(vec![make_array(data.map_err(unreadable)?)]))
    }
}

fn time_type(unit: &str, zone: Option<&Bound<'_, PyAny>>) -> PyResult<DataType> {
    let tick = match unit.get(2..) {
        Some("[D]") => return Ok(DataType::Date32),
        Some("[s]") => TimeUnit::Second,
        Some("[ms]") => TimeUnit::Millisecond,
        Some("[us]") => TimeUnit::Microsecond,
        Some("[ns]") => TimeUnit::Nanosecond,
        _ => return Err(raise(bad_data(format!("graphq has no type for NumPy's {unit}")))),
    };
    Ok(if unit.starts_with('M') {
        DataType::Timestamp(tick, zone.map(zone_name))
    } else {
        DataType::Duration(tick)
    })
}

/// The names and the columns of an Arrow table, or an Arrow array as one column with no name.
#[pyfunction]
pub fn arrow_columns(source: &Bound<'_, PyAny>) -> PyResult<(Option<Vec<String>>, Vec<Chunks>)> {
    let chunks =
        if source.hasattr("__arrow_c_stream__")? { read_stream(source) } else { read_array(source) }?;
    let Some(DataType::Struct(fields)) = chunks.first().map(|chunk| chunk.data_type().clone()) else {
        return Ok((None, vec![Chunks(chunks)]));
    };
    // Flattening makes a row that is null as a whole null in every column.
    let batches: Vec<Vec<ArrayRef>> = chunks.iter().map(|chunk| chunk.as_struct().flatten().1).collect();
    let column = |position: usize| Chunks(batches.iter().map(|batch| batch[position].clone()).collect());
    let names = fields.iter().map(|field| field.name().clone()).collect();
    Ok((Some(names), (0..fields.len()).map(column).collect()))
}

fn read_stream(source: &Bound<'_, PyAny>) -> PyResult<Vec<ArrayRef>> {
    let capsule = source.call_method0("__arrow_c_stream__")?;
    // SAFETY: a capsule of this name holds a stream, which its consumer may move out.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(contents(&capsule, STREAM)?.as_ptr()) };
    // The producer may be running a query, whose own threads need the interpreter.
    let read = || {
        let reader = ArrayStreamReader::try_new(stream)?;
        std::iter::once(Ok(new_empty_array(reader.field().data_type()))).chain(reader).collect()
    };
    source.py().detach::<Result<_, ArrowError>, _>(read).map_err(unreadable)
}

fn read_array(source: &Bound<'_, PyAny>) -> PyResult<Vec<ArrayRef>> {
    let (schema, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) =
        source.call_method0("__arrow_c_array__")?.extract()?;
    let (schema, array) =
        (contents::<FFI_ArrowSchema>(&schema, c"arrow_schema")?, contents(&array, c"arrow_array")?);
    // SAFETY: capsules of these names hold an array, which its consumer may move out, and its schema.
    let data = unsafe { from_ffi(FFI_ArrowArray::from_raw(array.as_ptr()), schema.as_ref()) };
    Ok(vec![make_array(data.map_err(unreadable)?)])
}

fn contents<T>(capsule: &Bound<'_, PyAny>, name: &CStr) -> PyResult<NonNull<T>> {
    Ok(capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?.cast())
}

fn unreadable(error: ArrowError) -> PyErr {
    raise(bad_data(format!("cannot read this Arrow data: {error}")))
}

/// A capsule with a stream of one batch.
#[pyfunction]
pub fn arrow_stream<'py>(
    py: Python<'py>,
    columns: Vec<(String, Bound<'py, Series>)>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let arrays = columns
        .iter()
        .map(|(name, series)| Ok((name, series.get().0.to_arrow()?, series.get().0.ty().is_optional())));
    let arrays = arrays.collect::<graphq::Result<Vec<_>>>().map_err(raise)?;
    let batch = RecordBatch::try_from_iter_with_nullable(arrays).map_err(|error| raise(bad_data(error)))?;
    let schema = batch.schema();
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
    PyCapsule::new_with_value(py, stream, STREAM)
}
