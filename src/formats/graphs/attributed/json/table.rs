//! JSON objects as the rows of a table. The keys of the first are its header.

use super::record::{Record, text};
use super::values::Values;
use super::{Framing, framing_of};
use crate::error::Result;
use crate::formats::columns::{Wanted, same_name};
use crate::formats::graphs::attributed::cursor::Cursor;
use crate::formats::messages::no_nulls;
use crate::formats::text::{Cells, Kind, NumberStyle, Text};
use crate::limits::Lease;
use crate::storage::{Batch, Type};

pub(in crate::formats) struct JsonTable {
    is_array: bool,
    /// The first object's keys, and the kind of column that each value suggests.
    header: Vec<String>,
    kinds: Vec<Kind>,
}

impl JsonTable {
    /// `None` if this text holds a graph, or edges for a table whose columns have other names.
    pub fn find(text: &mut Text, wanted: Wanted) -> Result<Option<Self>> {
        let head = text.head()?.trim_ascii_start();
        let (is_array, rows) = match framing_of(head, true) {
            Framing::Document => return Ok(None),
            Framing::Array => (true, head[1..].trim_ascii_start()),
            _ => (false, head),
        };
        let (Ok(Some((first, _))), [b'{', ..]) = (Record::first(rows), rows) else { return Ok(None) };
        let first = first.unwrapped()?;
        let header = first.keys();
        let is_key = |name: &String| header.iter().any(|key| same_name(key, name));
        if matches!(wanted, Wanted::Table(names) if !names.iter().all(is_key))
            && Wanted::Edges.is_named_by(&header)
        {
            return Ok(None);
        }
        let kind = |value: &str| match value.as_bytes()[0] {
            b'-' | b'0'..=b'9' => Kind::Weight,
            b't' | b'f' => Kind::Typed(Type::Bool),
            _ => Kind::Typed(Type::String),
        };
        Ok(Some(Self { is_array, header, kinds: first.0.iter().map(|(_, value)| kind(value)).collect() }))
    }

    pub fn read(&self, text: Text, wanted: Wanted, types: Option<&[Type]>) -> Result<(Vec<String>, Batch)> {
        let positions = wanted.choose(&self.header, text.name.display(), &text.monitor)?;
        let names: Vec<String> = positions.iter().map(|&at| self.header[at].clone()).collect();
        let mut columns: Vec<Cells> = match types {
            Some(types) => types.iter().map(|ty| Cells::new(&Kind::Typed(ty.clone()))).collect(),
            None => positions.iter().map(|&at| Cells::new(&self.kinds[at])).collect(),
        };
        let (lease, mut bytes) = (Lease::apart(), 0);
        let mut add = |record: Record<'_>, _, _: &[u8]| {
            let record = record.unwrapped()?;
            if types.is_none()
                && let Some((key, _)) =
                    record.0.iter().find(|(key, _)| !self.header.iter().any(|name| name == key))
            {
                return Err(no_nulls(format_args!("the key `{key:.60}` is not in the first row")));
            }
            for (name, column) in names.iter().zip(&mut columns) {
                bytes += size_of::<u64>()
                    + push(record.get(name), column).map_err(|error| error.in_column(name))?;
            }
            lease.cover(bytes)
        };
        let mut values = Values(Cursor::new(text));
        values.whole(|values| match self.is_array {
            true => values.items(*b"[]", |values| values.record(&mut add)),
            false => values.sequence(|values| values.record(&mut add)),
        })?;
        Ok((names, Batch::new(columns.into_iter().map(Cells::finish).collect())))
    }
}

/// Tells how long the value is.
fn push(value: Option<&str>, column: &mut Cells) -> Result<usize> {
    let value = value.filter(|&value| value != "null").ok_or_else(|| no_nulls("the value is missing"))?;
    column.push(text(value)?.as_bytes(), NumberStyle::PLAIN).map(|()| value.len())
}
