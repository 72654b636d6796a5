//! Calls of user functions.
//!
//! Columns have no tuple type, so several results are packed as bytes: a field for each, which is
//! its length and then its contents. A list's contents are a field for each item.

use std::sync::Arc;

use crate::error::Result;
use crate::plan::NamedFunction;
use crate::storage::{Column, Number, Segments, Strings, StringsBuilder, Type, with_number};

pub(super) fn call(function: &NamedFunction, arguments: &[Column], rows: usize) -> Result<Column> {
    let results = function.call(arguments, rows)?;
    match &results[..] {
        [only] => Ok(only.clone()),
        [first @ Column::List(shape, _), ..] if function.signature.generator => {
            let lengths = |lists: &Segments| lists.ranges().map(|list| list.len()).collect::<Vec<_>>();
            let items = |result: &Column| match result {
                Column::List(lists, items) if lengths(lists) == lengths(shape) => {
                    Ok(items.slice(lists.extent()))
                }
                _ => Err(function.fault("lists of different lengths for one row")),
            };
            let items: Vec<Column> = results.iter().map(items).collect::<Result<_>>()?;
            first.map_items(|first| Ok(pack(&items, first.len())))
        }
        _ => Ok(pack(&results, rows)),
    }
}

pub(super) fn enumerate(arrays: &Column, lists: &Segments) -> Result<Column> {
    let positions = Column::Long(lists.ranges().flat_map(|list| 0..list.len() as i64).collect());
    arrays.map_items(|items| Ok(pack(&[positions, items.clone()], items.len())))
}

pub(super) fn field(tuples: &Strings, index: usize, ty: &Type) -> Column {
    unpack(ty, tuples.iter().map(|tuple| fields(tuple).nth(index).unwrap_or_default()).collect())
}

fn pack(columns: &[Column], rows: usize) -> Column {
    let mut tuples = StringsBuilder::default();
    let mut tuple = Vec::new();
    for row in 0..rows {
        tuple.clear();
        columns.iter().for_each(|column| write_field(column, row, &mut tuple));
        tuples.push(&tuple);
    }
    Column::Bytes(tuples.finish())
}

const LENGTH_BYTES: usize = size_of::<usize>();

fn write_field(column: &Column, row: usize, tuple: &mut Vec<u8>) {
    tuple.extend([0; LENGTH_BYTES]);
    let start = tuple.len();
    match column {
        Column::Bool(items) => tuple.push(items[row].into()),
        Column::Int(items) => tuple.extend(items[row].to_ne_bytes()),
        Column::Long(items) => tuple.extend(items[row].to_ne_bytes()),
        Column::Float(items) => tuple.extend(items[row].to_ne_bytes()),
        Column::Double(items) => tuple.extend(items[row].to_ne_bytes()),
        Column::String(items) | Column::Bytes(items) => tuple.extend(items.bytes(row)),
        Column::List(lists, items) => lists.range(row).for_each(|item| write_field(items, item, tuple)),
        Column::Dictionary(_) => {
            tuple.truncate(start - LENGTH_BYTES);
            return write_field(&column.slice(row..row + 1).decoded(), 0, tuple);
        }
    }
    let length = tuple.len() - start;
    tuple[start - LENGTH_BYTES..start].copy_from_slice(&length.to_ne_bytes());
}

fn fields(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        bytes = rest;
        bytes.split_off(..usize::from_ne_bytes(*length))
    })
}

fn unpack(ty: &Type, contents: Vec<&[u8]>) -> Column {
    match ty {
        Type::String => Column::String(contents.into_iter().collect()),
        Type::Bytes => Column::Bytes(contents.into_iter().collect()),
        Type::List(item) => {
            let lists = Segments::from_lengths(contents.iter().map(|list| fields(list).count()));
            Column::List(lists, Arc::new(unpack(item, contents.into_iter().flat_map(fields).collect())))
        }
        _ => with_number!(ty, T => {
            let number = |bytes| bytemuck::try_pod_read_unaligned::<T>(bytes).unwrap_or_default();
            T::column(contents.into_iter().map(number).collect::<Vec<T>>())
        }, _ => Column::Bool(contents.into_iter().map(|bytes| bytes == [1]).collect())),
    }
}
