//! Between Arrow arrays and columns. Numbers and text of a type that both have are shared, not copied.

mod exact;
mod size;
mod times;
mod types;
mod write;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;

pub(super) use self::size::copied_bytes;
pub(super) use self::times::has_months;
pub(super) use self::types::{Survey, is_padded, needs_whole, type_of};
pub(super) use self::write::to_array;
use super::cast::{cast, concat, naming_row, wider};
use super::ids::{self, uuid};
use super::messages::missing;
use crate::error::{Error, Result};
use crate::limits::afford;
use crate::storage::{Buffer, Column, Segments, Series, Strings, StringsBuilder, Type};

impl Series {
    /// The arrays end to end, in a type that is optional if they have a null. Small and unsigned integers are
    /// widened, a UUID is text, and a decimal type without a fraction gives a `long`.
    pub fn from_arrow(chunks: &[ArrayRef]) -> Result<Self> {
        Self::of_chunks(chunks, None)
    }

    /// What [`Frame::column_for`](crate::Frame::column_for) gives for these arrays.
    pub fn from_arrow_for(chunks: &[ArrayRef], ty: &Type) -> Result<Self> {
        Self::of_chunks(chunks, Some(ty))
    }

    fn of_chunks(chunks: &[ArrayRef], wanted: Option<&Type>) -> Result<Self> {
        // An empty array need not have a type that graphq has.
        let own = |chunk: &ArrayRef| match type_of(chunk.data_type()) {
            None if chunk.is_empty() => None,
            found => Some(found.ok_or_else(|| lacking(chunk.data_type()))),
        };
        let own = chunks.iter().filter_map(own).collect::<Result<Vec<_>>>()?.into_iter().reduce(wider);
        let ty = match (own.unwrap_or(Type::Long), wanted) {
            (own, Some(wanted)) if !needs_whole(&own, wanted) => wanted.clone(),
            (own, _) => {
                let mut survey = Survey::default();
                chunks.iter().try_for_each(|chunk| survey.add(chunk))?;
                survey.applied_to(own, wanted)
            }
        };
        let parts = each_chunk(chunks, |array| to_typed(array, &ty))?;
        Ok(Self::new(&Column::concat(&ty, &Vec::from_iter(&parts))?, ty))
    }

    /// The same for vertex ids. If some integer does not fit a `long`, all are text.
    pub fn ids_from_arrow(chunks: &[ArrayRef]) -> Result<Self> {
        concat(&each_chunk(chunks, to_ids)?).map(|column| Self::of(&column))
    }

    /// What [`Frame::first_values`](crate::Frame::first_values) gives for these arrays.
    pub fn first_values_from_arrow(chunks: &[ArrayRef], rows: usize) -> Vec<String> {
        /// The choice of columns must see that times of any kind are no weights.
        const ANY_DAY: &str = "1970-01-01";
        let spelled = |value: ArrayRef| match to_column(&value).or_else(|_| to_ids(&value)) {
            _ if value.data_type().is_temporal() => ANY_DAY.into(),
            Ok(column) => column.value(0).to_string(),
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

fn each_chunk(chunks: &[ArrayRef], convert: impl Fn(&dyn Array) -> Result<Column>) -> Result<Vec<Column>> {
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
    Ok(parts)
}

/// The values as vertex ids: integers, or else text.
pub(super) fn to_ids(array: &dyn Array) -> Result<Column> {
    refuse_nulls(array)?;
    match array.data_type() {
        DataType::Dictionary(..) => decoded(array, to_ids),
        wide if exact::is_wide(wide) => exact::longs(array).or_else(|_| exact::digits(array)),
        time if time.is_temporal() => Err(Error::data("vertex ids must be integers or text, not times")),
        _ => ids::of(to_column(array)?),
    }
}

/// The values as type `ty`, which may hold some that the array's usual type would not.
pub(super) fn to_typed(array: &dyn Array, ty: &Type) -> Result<Column> {
    if let Type::Optional(item) = ty {
        let (rows, values) = present(array, !item.is_float())?;
        let values = to_typed(&values, item)?;
        return Ok(match rows {
            Some(rows) => Column::optional(rows.iter(), values),
            None => Column::List(Segments::even(array.len(), 1), values.into()),
        });
    }
    refuse_nulls(array)?;
    match (array.data_type(), ty) {
        _ if array.is_empty() => Ok(Column::empty(ty)),
        (DataType::Dictionary(_, values), _)
            if *ty == Type::String || values.is_temporal() || !ty.is_physical() =>
        {
            decoded(array, |entries| to_typed(entries, ty))
        }
        (wide, Type::Long) if exact::is_wide(wide) => exact::longs(array),
        (wide, Type::String) if exact::is_wide(wide) => exact::digits(array),
        (wide, &Type::Decimal(scale)) if exact::is_wide(wide) => exact::units(array, scale),
        (DataType::FixedSizeBinary(_), Type::Bytes) => Ok(fixed_bytes(array)),
        (_, Type::List(item)) if let Some((lists, items)) = lists(array) => {
            Ok(Column::List(lists, Arc::new(to_typed(&items, item)?)))
        }
        (_, Type::Long) if let Some(counts) = times::counts(array) => cast(&counts, ty),
        (time, _) if time.is_temporal() => Ok(times::values(array)?.cast(ty)?.0),
        _ => Ok(Series::of(&to_column(array)?).cast(ty)?.0),
    }
}

/// Which rows have a value, unless all do, and those values. With `without_nan`, NaN is none.
fn present(array: &dyn Array, without_nan: bool) -> Result<(Option<BooleanBuffer>, ArrayRef)> {
    let numbers = match array.data_type() {
        DataType::Float32 if without_nan => {
            Some(array.as_primitive::<Float32Type>().values().iter().map(|item| !item.is_nan()).collect())
        }
        DataType::Float64 if without_nan => {
            Some(array.as_primitive::<Float64Type>().values().iter().map(|item| !item.is_nan()).collect())
        }
        _ => None,
    };
    let rows = NullBuffer::union(array.logical_nulls().as_ref(), numbers.as_ref());
    let Some(rows) = rows.filter(|rows| rows.null_count() > 0).map(NullBuffer::into_inner) else {
        return Ok((None, array.slice(0, array.len())));
    };
    let values = arrow_select::filter::filter(array, &BooleanArray::new(rows.clone(), None));
    Ok((Some(rows), values.map_err(Error::internal)?))
}

fn refuse_nulls(array: &dyn Array) -> Result<()> {
    if array.logical_null_count() == 0 { Ok(()) } else { Err(missing("a value is missing")) }
}

pub(super) fn lacking(data_type: &DataType) -> Error {
    Error::data(format!("graphq lacks the type {data_type}"))
}

/// The values in a physical type, as a weight takes them: a decimal is a long or a double, and a duration
/// is a count of its own unit.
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
        DataType::Duration(_) if let Some(counts) = times::counts(array) => counts,
        _ if let Some((lists, items)) = lists(array) => Column::List(lists, Arc::new(to_column(&items)?)),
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
        return convert(&LargeStringArray::from_iter_values(
            codes.iter().map(|&code| entries.value(code as usize)),
        ));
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

/// The lists and all their items, if the values are lists.
fn lists(array: &dyn Array) -> Option<(Segments, ArrayRef)> {
    fn of<O: OffsetSizeTrait>(lists: &GenericListArray<O>) -> (Segments, ArrayRef) {
        (Segments::from_lengths(lists.offsets().lengths()), size::items(lists))
    }
    match array.data_type() {
        DataType::List(_) => Some(of(array.as_list::<i32>())),
        DataType::LargeList(_) => Some(of(array.as_list::<i64>())),
        DataType::FixedSizeList(_, width) => {
            Some((Segments::even(array.len(), width.as_usize()), array.as_fixed_size_list().values().clone()))
        }
        _ => None,
    }
}
