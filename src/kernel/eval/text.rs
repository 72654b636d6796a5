//! Functions that make and read strings.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use super::mistyped;
use crate::error::{Error, Result};
use crate::formats;
use crate::limits::{afford, column_bytes};
use crate::plan::{Call, Function};
use crate::storage::{Column, Number, Segments, Strings, StringsBuilder, Type, with_number};

/// The most pieces that one split may be padded to.
const MOST_PIECES: i32 = 1 << 12;

/// `arguments` are plain, with a value for each row.
pub(super) fn apply(call: &Call, arguments: &[Column], rows: usize) -> Result<Column> {
    match (&call.function, arguments) {
        (Function::Concatenate, _) => {
            afford(arguments.iter().map(column_bytes).sum())?;
            let parts: Option<Vec<&Strings>> = arguments.iter().map(as_strings).collect();
            let parts = parts.ok_or_else(|| mistyped(&call.function, arguments))?;
            Ok(Column::String(Strings::concatenated(&parts, rows)))
        }
        (Function::Split, [Column::String(texts), Column::String(delimiters)]) => {
            split(texts, delimiters, None)
        }
        (Function::Split, [Column::String(texts), Column::String(delimiters), Column::Int(counts)]) => {
            split(texts, delimiters, Some(counts))
        }
        (Function::Parse, [Column::String(texts)]) => {
            with_number!(call.ty, T => parse::<T>(texts, &call.ty), _ => Err(mistyped(&call.function, arguments)))
        }
        (Function::Format, [strings @ Column::String(_)]) => Ok(strings.clone()),
        (Function::Format, [values]) => Ok(values.formatted(&values.ty())),
        (Function::FormatAs(ty), [values]) => Ok(values.formatted(ty)),
        (Function::ReadLines, [Column::String(paths)]) => read_lines(paths),
        _ => Err(mistyped(&call.function, arguments)),
    }
}

fn as_strings(column: &Column) -> Option<&Strings> {
    if let Column::String(strings) = column { Some(strings) } else { None }
}

fn split(texts: &Strings, delimiters: &Strings, counts: Option<&[i32]>) -> Result<Column> {
    let mut pieces = StringsBuilder::default();
    let mut ends = vec![0];
    for row in 0..texts.len() {
        let (text, delimiter) = (texts.text(row), delimiters.text(row));
        if delimiter.is_empty() {
            return Err(Error::evaluation("a string cannot be split at an empty delimiter"));
        }
        match counts.map(|counts| counts[row]) {
            // Splitting at a `char` skips the set-up of a substring search.
            None if let &[byte] = delimiter.as_bytes() => {
                text.split_terminator(char::from(byte)).for_each(|piece| pieces.push(piece));
            }
            None => text.split_terminator(delimiter).for_each(|piece| pieces.push(piece)),
            Some(count @ 1..=MOST_PIECES) => {
                let padded = text.splitn(count as usize, delimiter).chain(std::iter::repeat(""));
                padded.take(count as usize).for_each(|piece| pieces.push(piece));
            }
            Some(count) => {
                return Err(Error::evaluation(format!("a string cannot be split into {count} pieces"))
                    .with_help(format!("ask for 1 to {MOST_PIECES}, or leave the number out")));
            }
        }
        ends.push(pieces.len() as u64);
    }
    Ok(Column::List(Segments::Wide(ends.into()), Arc::new(Column::String(pieces.finish()))))
}

fn parse<T: Number + FromStr>(texts: &Strings, ty: &Type) -> Result<Column> {
    let number = |row| {
        let text = texts.text(row);
        text.trim().parse().map_err(|_| Error::evaluation(format!("{text:?} is not a number of type {ty}")))
    };
    (0..texts.len()).map(number).collect::<Result<Vec<T>>>().map(T::column)
}

fn read_lines(paths: &Strings) -> Result<Column> {
    let read = |row| {
        let path = Path::new(paths.text(row));
        formats::ReadLog::record(path);
        formats::read_lines(path)
    };
    let files: Vec<Column> = (0..paths.len()).map(read).collect::<Result<_>>()?;
    let lines = Column::concat(&Type::String, &files.iter().collect::<Vec<_>>())?;
    Ok(Column::List(Segments::from_lengths(files.iter().map(Column::len)), Arc::new(lines)))
}
