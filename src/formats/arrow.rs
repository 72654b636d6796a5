//! Between Arrow arrays and columns. Numbers and text of a type that both have are shared, not copied.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field};

use super::cast::naming_row;
use crate::error::{Error, Result};
use crate::limits::afford;
use crate::storage::{Buffer, Column, Segments, Series, Strings, StringsBuilder, Type};

impl Series {
    /// The arrays end to end. Small and unsigned integers are widened, and a null is refused.
    pub fn from_arrow(chunks: &[ArrayRef]) -> Result<Self> {
        let (mut parts, mut first_row) = (Vec::new(), 0);
        for chunk in chunks {
            let convert = |rows: std::ops::Range<usize>| to_column(&chunk.slice(rows.start, rows.len()));
            parts.push(naming_row(first_row, chunk.len(), convert));
            first_row += chunk.len();
        }
        // An empty array need not have a type that graphq has.
        let parts = parts.into_iter().zip(chunks).filter(|(part, chunk)| part.is_ok() || !chunk.is_empty());
        let parts: Vec<Column> = parts.map(|(part, _)| part).collect::<Result<_>>()?;
        Column::concat(&parts.first().map_or(Type::Long, Column::ty), &Vec::from_iter(&parts)).map(Self)
    }

    /// The values as an Arrow array. Strings, bytes and lists have 64-bit offsets.
    pub fn to_arrow(&self) -> Result<ArrayRef> {
        to_array(&self.0)
    }
}

/// The type that holds an Arrow type's values, if there is one.
pub(super) fn type_of(data_type: &DataType) -> Option<Type> {
    to_column(&new_empty_array(data_type)).ok().map(|column| column.ty())
}

pub(super) fn to_column(array: &dyn Array) -> Result<Column> {
    if array.logical_null_count() > 0 {
        let error = Error::data("a value is missing, and graphq has no nulls");
        return Err(error.with_help("drop such rows, or fill them in"));
    }
    Ok(match array.data_type() {
        DataType::Boolean => Column::Bool(array.as_boolean().values().iter().collect()),
        DataType::Int8 => Column::Int(widened::<Int8Type, _>(array)),
        DataType::Int16 => Column::Int(widened::<Int16Type, _>(array)),
        DataType::Int32 => Column::Int(numbers::<Int32Type>(array)),
        DataType::Int64 => Column::Long(numbers::<Int64Type>(array)),
        DataType::UInt8 => Column::Int(widened::<UInt8Type, _>(array)),
        DataType::UInt16 => Column::Int(widened::<UInt16Type, _>(array)),
        DataType::UInt32 => Column::Long(widened::<UInt32Type, _>(array)),
        DataType::UInt64 => Column::Long(signed(array.as_primitive())?),
        DataType::Float16 => Column::Float(widened::<Float16Type, _>(array)),
        DataType::Float32 => Column::Float(numbers::<Float32Type>(array)),
        DataType::Float64 => Column::Double(numbers::<Float64Type>(array)),
        DataType::Utf8 => Column::String(strings(array.as_string::<i32>())),
        DataType::LargeUtf8 => Column::String(strings(array.as_string::<i64>())),
        DataType::Utf8View => Column::String(viewed(array.as_string_view())?),
        DataType::Binary => Column::Bytes(strings(array.as_binary::<i32>())),
        DataType::LargeBinary => Column::Bytes(strings(array.as_binary::<i64>())),
        DataType::BinaryView => Column::Bytes(viewed(array.as_binary_view())?),
        DataType::List(_) => lists(array.as_list::<i32>())?,
        DataType::LargeList(_) => lists(array.as_list::<i64>())?,
        DataType::FixedSizeList(_, width) => {
            let lengths = std::iter::repeat_n(width.as_usize(), array.len());
            Column::List(
                Segments::from_lengths(lengths),
                to_column(array.as_fixed_size_list().values())?.into(),
            )
        }
        DataType::Dictionary(_, values) if array.is_empty() => to_column(&new_empty_array(values))?,
        DataType::Dictionary(..) => {
            let coded = array.as_any_dictionary();
            let codes: Vec<u32> = coded.normalized_keys().into_iter().map(|code| code as u32).collect();
            to_column(coded.values())?.take(&codes)
        }
        other => return Err(Error::data(format!("graphq lacks the type {other}"))),
    })
}

fn numbers<A: ArrowPrimitiveType>(array: &dyn Array) -> Buffer<A::Native> {
    Buffer::owned_by(array.as_primitive::<A>().values().clone())
}

fn widened<A: ArrowPrimitiveType, T: From<A::Native> + Send + Sync + 'static>(
    array: &dyn Array,
) -> Buffer<T> {
    array.as_primitive::<A>().values().iter().map(|&item| item.into()).collect()
}

fn signed(array: &UInt64Array) -> Result<Buffer<i64>> {
    match array.values().iter().find(|&&item| i64::try_from(item).is_err()) {
        Some(item) => Err(Error::data(format!("{item} does not fit a long"))),
        None => Ok(Buffer::owned_by(ScalarBuffer::from(array.values().inner().clone()))),
    }
}

fn strings<T: ByteArrayType>(array: &GenericByteArray<T>) -> Strings {
    // Offsets are never negative, so they read the same as unsigned numbers.
    let offsets = array.offsets().inner().inner().clone();
    let segments = match T::Offset::IS_LARGE {
        true => Segments::Wide(Buffer::owned_by(ScalarBuffer::from(offsets))),
        false => Segments::Narrow(Buffer::owned_by(ScalarBuffer::from(offsets))),
    };
    Strings { segments, bytes: Buffer::owned_by(ScalarBuffer::from(array.values().clone())) }
}

/// Many views may show one long string, so the copy may be far larger than the array.
fn viewed<T: ByteViewType>(array: &GenericByteViewArray<T>) -> Result<Strings> {
    let bytes = array.total_bytes_len();
    afford(bytes)?;
    let mut strings = StringsBuilder::with_capacity(array.len(), bytes);
    array.bytes_iter().for_each(|item| strings.push(item));
    Ok(strings.finish())
}

/// Only the items that the lists cover are looked at, as an array may be a slice of another.
fn lists<O: OffsetSizeTrait>(array: &GenericListArray<O>) -> Result<Column> {
    let segments = Segments::from_lengths(array.offsets().lengths());
    let items = array.values().slice(array.offsets()[0].as_usize(), segments.extent().len());
    Ok(Column::List(segments, Arc::new(to_column(&items)?)))
}

pub(super) fn to_array(column: &Column) -> Result<ArrayRef> {
    let offsets = |lists: &Segments| OffsetBuffer::from_lengths(lists.ranges().map(|list| list.len()));
    let text = |items: &Strings| shared(&items.bytes.slice(items.segments.extent())).into_inner();
    Ok(match column {
        Column::Bool(items) => Arc::new(BooleanArray::new(items.iter().copied().collect(), None)),
        Column::Int(items) => Arc::new(Int32Array::new(shared(items), None)),
        Column::Long(items) => Arc::new(Int64Array::new(shared(items), None)),
        Column::Float(items) => Arc::new(Float32Array::new(shared(items), None)),
        Column::Double(items) => Arc::new(Float64Array::new(shared(items), None)),
        Column::String(items) => Arc::new(
            LargeStringArray::try_new(offsets(&items.segments), text(items), None)
                .map_err(Error::internal)?,
        ),
        Column::Bytes(items) => Arc::new(
            LargeBinaryArray::try_new(offsets(&items.segments), text(items), None)
                .map_err(Error::internal)?,
        ),
        Column::List(lists, items) => {
            let items = to_array(&items.slice(lists.extent()))?;
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), false));
            Arc::new(LargeListArray::try_new(field, offsets(lists), items, None).map_err(Error::internal)?)
        }
        Column::Coded(_) => to_array(&column.decoded())?,
    })
}

fn shared<T: ArrowNativeType>(items: &Buffer<T>) -> ScalarBuffer<T> {
    let (start, owner) = (NonNull::from(&**items).cast(), Arc::new(AssertUnwindSafe(items.clone())));
    // SAFETY: `owner` keeps these bytes alive, and nothing writes to a buffer.
    unsafe { arrow_buffer::Buffer::from_custom_allocation(start, size_of_val(&**items), owner) }.into()
}
