//! Between Arrow arrays and columns.

use std::sync::Arc;

use arrow_array::builder::OffsetBufferBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_schema::{DataType, Field};

use crate::error::{Error, Result};
use crate::storage::{Buffer, Column, Segments, Type};

/// The type that holds an Arrow type's values, if there is one.
pub(super) fn type_of(data_type: &DataType) -> Option<Type> {
    to_column(&new_empty_array(data_type)).ok().map(|column| column.ty())
}

pub(super) fn to_column(array: &dyn Array) -> Result<Column> {
    fn widened<A: ArrowPrimitiveType, T: From<A::Native> + Send + Sync + 'static>(
        array: &dyn Array,
    ) -> Buffer<T> {
        array.as_primitive::<A>().values().iter().map(|&item| item.into()).collect()
    }
    if array.null_count() > 0 {
        return Err(
            Error::data("it has nulls, which graphq lacks").with_help("drop those rows, or fill them in")
        );
    }
    let column = match array.data_type() {
        DataType::Boolean => Column::Bool(array.as_boolean().values().iter().collect()),
        DataType::Int8 => Column::Int(widened::<Int8Type, _>(array)),
        DataType::Int16 => Column::Int(widened::<Int16Type, _>(array)),
        DataType::Int32 => Column::Int(widened::<Int32Type, _>(array)),
        DataType::UInt8 => Column::Int(widened::<UInt8Type, _>(array)),
        DataType::UInt16 => Column::Int(widened::<UInt16Type, _>(array)),
        DataType::UInt32 => Column::Long(widened::<UInt32Type, _>(array)),
        DataType::Int64 => Column::Long(widened::<Int64Type, _>(array)),
        DataType::UInt64 => {
            let signed = |&item: &u64| {
                i64::try_from(item).map_err(|_| Error::data(format!("{item} does not fit a long")))
            };
            Column::Long(
                array.as_primitive::<UInt64Type>().values().iter().map(signed).collect::<Result<_>>()?,
            )
        }
        DataType::Float16 => Column::Float(widened::<Float16Type, _>(array)),
        DataType::Float32 => Column::Float(widened::<Float32Type, _>(array)),
        DataType::Float64 => Column::Double(widened::<Float64Type, _>(array)),
        DataType::Utf8 => Column::String(array.as_string::<i32>().iter().flatten().collect()),
        DataType::Binary => Column::Bytes(array.as_binary::<i32>().iter().flatten().collect()),
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            let offsets = lists.value_offsets().iter().map(|&offset| offset as u32).collect();
            Column::List(Segments::Narrow(offsets), Arc::new(to_column(lists.values())?))
        }
        other => return Err(Error::data(format!("graphq lacks the type {other}"))),
    };
    match &column {
        Column::Float(items) if items.iter().any(|item| item.is_nan()) => Err(Error::data("it has a NaN")),
        Column::Double(items) if items.iter().any(|item| item.is_nan()) => Err(Error::data("it has a NaN")),
        _ => Ok(column),
    }
}

pub(super) fn to_array(column: &Column) -> Result<ArrayRef> {
    Ok(match column {
        Column::Bool(items) => Arc::new(BooleanArray::from(items.to_vec())),
        Column::Int(items) => Arc::new(Int32Array::from(items.to_vec())),
        Column::Long(items) => Arc::new(Int64Array::from(items.to_vec())),
        Column::Float(items) => Arc::new(Float32Array::from(items.to_vec())),
        Column::Double(items) => Arc::new(Float64Array::from(items.to_vec())),
        Column::String(items) => {
            Arc::new(LargeStringArray::from_iter_values((0..items.len()).map(|row| items.text(row))))
        }
        Column::Bytes(items) => Arc::new(LargeBinaryArray::from_iter_values(items.iter())),
        Column::List(lists, items) => {
            let items = to_array(&items.slice(lists.extent()))?;
            let mut offsets = OffsetBufferBuilder::new(lists.len());
            lists.ranges().for_each(|list| offsets.push_length(list.len()));
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), false));
            Arc::new(LargeListArray::try_new(field, offsets.finish(), items, None).map_err(Error::internal)?)
        }
        Column::Coded(_) => to_array(&column.decoded())?,
    })
}
