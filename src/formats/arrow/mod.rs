//! Between Arrow arrays and columns. Numbers and text of a type that both have are shared, not copied.

mod exact;
mod size;

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field};

pub(super) use self::size::copied_bytes;
use super::cast::{cast, concat, naming_row};
use super::ids::{self, uuid};
use super::messages::no_nulls;
use crate::error::{Error, Result};
use crate::limits::afford;
use crate::storage::{Buffer, Column, Segments, Series, Strings, StringsBuilder, Type};

impl Series {
    /// The arrays end to end. Small and unsigned integers are widened, a decimal is a `long` or else
    /// rounds to a `double`, a UUID is text, and a null is refused.
    pub fn from_arrow(chunks: &[ArrayRef]) -> Result<Self> {
        end_to_end(chunks, to_column).map(|column| Self::of(&column))
    }

    /// The same for vertex ids. If some integer does not fit a `long`, all are text.
    pub fn ids_from_arrow(chunks: &[ArrayRef]) -> Result<Self> {
        end_to_end(chunks, to_ids).map(|column| Self::of(&column))
    }

    /// What [`Frame::first_values`](crate::Frame::first_values) gives for these arrays.
    pub fn first_values_from_arrow(chunks: &[ArrayRef], rows: usize) -> Vec<String> {
        /// Dates and times are never read, but the choice of columns must see that they are dates.
        const ANY_DAY: &str = "1970-01-01";
        let spelled = |value: ArrayRef| match to_column(&value).or_else(|_| to_ids(&value)) {
            Ok(column) => column.value(0).to_string(),
            Err(_) if value.data_type().is_temporal() => ANY_DAY.into(),
            Err(_) => String::new(),
        };
        let values = chunks.iter().flat_map(|chunk| (0..chunk.len()).map(|row| chunk.slice(row, 1)));
        values.take(rows).map(spelled).collect()
    }

    /// The values as an Arrow array. Strings, bytes and lists have 64-bit offsets.
    pub fn to_arrow(&self) -> Result<ArrayRef> {
        to_array(&self.0, &self.ty())
    }
}

fn end_to_end(chunks: &[ArrayRef], convert: fn(&dyn Array) -> Result<Column>) -> Result<Column> {
    afford(chunks.iter().map(|chunk| copied_bytes(chunk)).sum())?;
    let (mut parts, mut first_row) = (Vec::new(), 0);
    for chunk in chunks {
        match naming_row(first_row, chunk.len(), |rows| convert(&chunk.slice(rows.start, rows.len()))) {
            // An empty array need not have a type that graphq has.
            Err(_) if chunk.is_empty() => (),
            part => parts.push(part?),
        }
        first_row += chunk.len();
    }
    concat(&parts)
}

/// The type that holds an Arrow type's values, if there is one.
pub(super) fn type_of(data_type: &DataType) -> Option<Type> {
    to_column(&new_empty_array(data_type)).ok().map(|column| column.ty())
}

/// The values as vertex ids: integers, or else text.
pub(super) fn to_ids(array: &dyn Array) -> Result<Column> {
    refuse_nulls(array)?;
    match array.data_type() {
        DataType::Dictionary(..) => decoded(array, to_ids),
        wide if exact::is_wide(wide) => exact::longs(array).or_else(|_| exact::digits(array)),
        _ => ids::of(to_column(array)?),
    }
}

/// The values as type `ty`, which may hold some that the array's usual type would not.
pub(super) fn to_typed(array: &dyn Array, ty: &Type) -> Result<Column> {
    refuse_nulls(array)?;
    match (array.data_type(), ty) {
        (DataType::Dictionary(..), Type::String) => decoded(array, |entries| to_typed(entries, ty)),
        (wide, Type::Long) if exact::is_wide(wide) => exact::longs(array),
        (wide, Type::String) if exact::is_wide(wide) => exact::digits(array),
        (DataType::FixedSizeBinary(_), Type::Bytes) => Ok(fixed_bytes(array)),
        _ => cast(&to_column(array)?, ty),
    }
}

fn refuse_nulls(array: &dyn Array) -> Result<()> {
    if array.logical_null_count() == 0 { Ok(()) } else { Err(no_nulls("a value is missing")) }
}

pub(super) fn lacking(data_type: &DataType) -> Error {
    Error::data(format!("graphq lacks the type {data_type}"))
}

pub(super) fn to_column(array: &dyn Array) -> Result<Column> {
    refuse_nulls(array)?;
    Ok(match array.data_type() {
        DataType::Boolean => Column::Bool(array.as_boolean().values().iter().collect()),
        DataType::Int8 => Column::Int(widened::<Int8Type, _>(array)),
        DataType::Int16 => Column::Int(widened::<Int16Type, _>(array)),
        DataType::Int32 => Column::Int(numbers::<Int32Type>(array)),
        DataType::Int64 => Column::Long(numbers::<Int64Type>(array)),
        DataType::UInt8 => Column::Int(widened::<UInt8Type, _>(array)),
        DataType::UInt16 => Column::Int(widened::<UInt16Type, _>(array)),
        DataType::UInt32 => Column::Long(widened::<UInt32Type, _>(array)),
        DataType::UInt64 => exact::longs(array)?,
        DataType::Decimal32(_, scale)
        | DataType::Decimal64(_, scale)
        | DataType::Decimal128(_, scale)
        | DataType::Decimal256(_, scale) => match scale {
            ..=0 => exact::longs(array)?,
            _ => exact::doubles(array)?,
        },
        DataType::Float16 => Column::Float(widened::<Float16Type, _>(array)),
        DataType::Float32 => Column::Float(numbers::<Float32Type>(array)),
        DataType::Float64 => Column::Double(numbers::<Float64Type>(array)),
        DataType::Utf8 => Column::String(strings(array.as_string::<i32>())),
        DataType::LargeUtf8 => Column::String(strings(array.as_string::<i64>())),
        DataType::Utf8View => Column::String(viewed(array.as_string_view())),
        DataType::Binary => Column::Bytes(strings(array.as_binary::<i32>())),
        DataType::LargeBinary => Column::Bytes(strings(array.as_binary::<i64>())),
        DataType::BinaryView => Column::Bytes(viewed(array.as_binary_view())),
        DataType::FixedSizeBinary(16) => {
            Column::String(array.as_fixed_size_binary().iter().flatten().map(uuid).collect())
        }
        DataType::FixedSizeBinary(_) => fixed_bytes(array),
        DataType::List(_) => lists(array.as_list::<i32>())?,
        DataType::LargeList(_) => lists(array.as_list::<i64>())?,
        DataType::FixedSizeList(_, width) => {
            let items = to_column(array.as_fixed_size_list().values())?;
            Column::List(Segments::even(array.len(), width.as_usize()), items.into())
        }
        DataType::Dictionary(..) => decoded(array, to_column)?,
        other => return Err(lacking(other)),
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

/// A dictionary's entry for each row. Entries that no row has may be null, or otherwise unfit.
fn decoded(array: &dyn Array, convert: impl Fn(&dyn Array) -> Result<Column>) -> Result<Column> {
    let coded = array.as_any_dictionary();
    if array.is_empty() {
        return convert(&coded.values().slice(0, 0));
    }
    let codes: Vec<u32> = coded.normalized_keys().into_iter().map(|code| code as u32).collect();
    if let Some(entries) = coded.values().as_string_view_opt() {
        // Converting views copies them, and a dictionary may be far longer than a batch.
        let texts: Strings = codes.iter().map(|&code| entries.value(code as usize)).collect();
        return Ok(Column::String(texts));
    }
    if let Ok(entries) = convert(coded.values()) {
        return Ok(entries.take(&codes));
    }
    let entry = |&code: &u32| convert(&coded.values().slice(code as usize, 1));
    let rows: Vec<Column> = codes.iter().map(entry).collect::<Result<_>>()?;
    concat(&rows)
}

fn fixed_bytes(array: &dyn Array) -> Column {
    Column::Bytes(array.as_fixed_size_binary().iter().flatten().collect())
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

fn viewed<T: ByteViewType>(array: &GenericByteViewArray<T>) -> Strings {
    let mut strings = StringsBuilder::with_capacity(array.len(), array.total_bytes_len());
    array.bytes_iter().for_each(|item| strings.push(item));
    strings.finish()
}

fn lists<O: OffsetSizeTrait>(array: &GenericListArray<O>) -> Result<Column> {
    let segments = Segments::from_lengths(array.offsets().lengths());
    Ok(Column::List(segments, Arc::new(to_column(&size::items(array))?)))
}

/// The array of the values of type `ty` that `column` stores.
pub(super) fn to_array(column: &Column, ty: &Type) -> Result<ArrayRef> {
    let offsets = |lists: &Segments| OffsetBuffer::from_lengths(lists.ranges().map(|list| list.len()));
    let text = |items: &Strings| shared(&items.bytes.slice(items.segments.extent())).into_inner();
    Ok(match (column, ty) {
        (Column::Bool(items), Type::Bool) => {
            Arc::new(BooleanArray::new(items.iter().copied().collect(), None))
        }
        (Column::Int(items), Type::Int) => Arc::new(Int32Array::new(shared(items), None)),
        (Column::Long(items), Type::Long) => Arc::new(Int64Array::new(shared(items), None)),
        (Column::Float(items), Type::Float) => Arc::new(Float32Array::new(shared(items), None)),
        (Column::Double(items), Type::Double) => Arc::new(Float64Array::new(shared(items), None)),
        (Column::String(items), Type::String) => Arc::new(
            LargeStringArray::try_new(offsets(&items.segments), text(items), None)
                .map_err(Error::internal)?,
        ),
        (Column::Bytes(items), Type::Bytes) => Arc::new(
            LargeBinaryArray::try_new(offsets(&items.segments), text(items), None)
                .map_err(Error::internal)?,
        ),
        (Column::List(lists, items), Type::List(item)) => {
            let items = to_array(&items.slice(lists.extent()), item)?;
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), false));
            Arc::new(LargeListArray::try_new(field, offsets(lists), items, None).map_err(Error::internal)?)
        }
        (Column::Dictionary(_), _) => to_array(&column.decoded(), ty)?,
        _ => return Err(Error::data(format!("Arrow has no type for {ty}"))),
    })
}

fn shared<T: ArrowNativeType>(items: &Buffer<T>) -> ScalarBuffer<T> {
    let (start, owner) = (NonNull::from(&**items).cast(), Arc::new(AssertUnwindSafe(items.clone())));
    // SAFETY: `owner` keeps these bytes alive, and nothing writes to a buffer.
    unsafe { arrow_buffer::Buffer::from_custom_allocation(start, size_of_val(&**items), owner) }.into()
}
