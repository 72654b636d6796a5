//! The Arrow PyCapsule interface, which needs no Arrow package on either side.

use std::ffi::CStr;
use std::ptr::NonNull;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{ArrayReader, ArrayRef, RecordBatch, RecordBatchIterator, make_array, new_empty_array};
use arrow_schema::{ArrowError, DataType};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{bad_data, raise};
use crate::series::Series;

const STREAM: &CStr = c"arrow_array_stream";

/// The arrays of one column, of which there is at least one.
#[pyclass(frozen, module = "graphq._native")]
pub struct Chunks(pub Vec<ArrayRef>);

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
    let arrays = columns.iter().map(|(name, series)| Ok((name, series.get().0.to_arrow()?, false)));
    let arrays = arrays.collect::<graphq::Result<Vec<_>>>().map_err(raise)?;
    let batch = RecordBatch::try_from_iter_with_nullable(arrays).map_err(|error| raise(bad_data(error)))?;
    let schema = batch.schema();
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
    PyCapsule::new_with_value(py, stream, STREAM)
}
