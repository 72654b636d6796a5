//! Vertex ids from the typed columns of a binary file or a frame.

use super::cast::{cast, refuse_nan};
use crate::error::{Error, Result};
use crate::storage::{Column, Type};

const UUID_BYTES: usize = 16;

/// The column as integers or text. Whole floats are integers, as pandas makes floats of ids beside a null.
pub(super) fn of(column: Column) -> Result<Column> {
    let ty = column.ty();
    match &column {
        Column::Float(items) => refuse_rounded(items.iter().map(|&item| item.into()), f32::MANTISSA_DIGITS)?,
        Column::Double(items) => refuse_rounded(items.iter().copied(), f64::MANTISSA_DIGITS)?,
        Column::Bytes(items) if items.iter().all(|item| item.len() == UUID_BYTES) => {
            return Ok(Column::String(items.iter().map(uuid).collect()));
        }
        _ if matches!(ty, Type::Int | Type::Long | Type::String) => return Ok(column),
        _ if column.len() == 0 => (),
        _ => return Err(Error::data(format!("vertex ids must be integers or text, not of type {ty}"))),
    }
    cast(&refuse_nan(column)?, &Type::Long)
}

/// Beyond the integers that a float holds exactly, several ids may have become one.
pub(super) fn refuse_rounded(mut ids: impl Iterator<Item = f64>, bits: u32) -> Result<()> {
    let Some(id) = ids.find(|id| id.abs() > (1_u64 << bits) as f64) else { return Ok(()) };
    Err(Error::data(format!("the id {id} is too large for a float to have kept all its digits"))
        .with_help("save the ids as integers or as text"))
}

/// The usual spelling of a UUID's bytes.
pub(super) fn uuid(bytes: &[u8]) -> Vec<u8> {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut text = Vec::with_capacity(36);
    for (at, &byte) in bytes.iter().enumerate() {
        text.extend(matches!(at, 4 | 6 | 8 | 10).then_some(b'-'));
        text.extend([byte >> 4, byte & 15].map(|digit| DIGITS[usize::from(digit)]));
    }
    text
}
