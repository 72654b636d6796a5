//! From columns to Arrow arrays.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{ArrowNativeType, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::Field;

use crate::error::{Error, Result};
use crate::storage::{Buffer, Column, Segments, Strings, Type};

/// The digits of the greatest long.
const DECIMAL_DIGITS: u8 = 19;

/// The array of the values of type `ty` that `column` stores.
pub(in crate::formats) fn to_array(column: &Column, ty: &Type) -> Result<ArrayRef> {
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
        (Column::Int(items), Type::Date) => Arc::new(Date32Array::new(shared(items), None)),
        (Column::Long(items), Type::Timestamp(zone)) => {
            Arc::new(TimestampMicrosecondArray::new(shared(items), None).with_timezone_opt(zone.clone()))
        }
        (Column::Long(items), Type::Duration) => Arc::new(DurationMicrosecondArray::new(shared(items), None)),
        (Column::Long(items), &Type::Decimal(scale)) => Arc::new(
            Decimal128Array::from_iter_values(items.iter().map(|&units| units.into()))
                .with_precision_and_scale(DECIMAL_DIGITS, scale as i8)
                .map_err(Error::internal)?,
        ),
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
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), item.is_optional()));
            Arc::new(LargeListArray::try_new(field, offsets(lists), items, None).map_err(Error::internal)?)
        }
        (Column::List(rows, items), Type::Optional(item)) => {
            spread(rows, to_array(&items.slice(rows.extent()), item)?)?
        }
        (Column::Dictionary(_), _) => to_array(&column.decoded(), ty)?,
        _ => return Err(Error::internal(format!("a {} column of type {ty}", column.ty()))),
    })
}

/// The values in those of the `rows` that have one, and nulls between them.
fn spread(rows: &Segments, values: ArrayRef) -> Result<ArrayRef> {
    if values.len() == rows.len() {
        return Ok(values);
    }
    let (first, present) = (rows.offset(0), NullBuffer::from_iter(rows.ranges().map(|row| !row.is_empty())));
    let position = |row: std::ops::Range<usize>| if row.is_empty() { 0 } else { (row.start - first) as u64 };
    let positions = UInt64Array::new(rows.ranges().map(position).collect(), Some(present));
    match values.is_empty() {
        true => Ok(new_null_array(values.data_type(), rows.len())),
        false => arrow_select::take::take(&values, &positions, None).map_err(Error::internal),
    }
}

fn shared<T: ArrowNativeType>(items: &Buffer<T>) -> ScalarBuffer<T> {
    let (start, owner) = (NonNull::from(&**items).cast(), Arc::new(AssertUnwindSafe(items.clone())));
    // SAFETY: `owner` keeps these bytes alive, and nothing writes to a buffer.
    unsafe { arrow_buffer::Buffer::from_custom_allocation(start, size_of_val(&**items), owner) }.into()
}
