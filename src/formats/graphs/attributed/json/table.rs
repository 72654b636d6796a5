//! JSON objects as the rows of a table. The keys of the first few are its header.

use hashbrown::HashSet;

use super::record::{Record, text};
use super::values::Values;
use super::{Framing, framing_of};
use crate::error::{Error, Result};
use crate::formats::columns::{Wanted, same_name};
use crate::formats::graphs::attributed::cursor::Cursor;
use crate::formats::messages::missing;
use crate::formats::text::{Cells, Kind, NumberStyle, Settlement, Text};
use crate::formats::{DateOrder, TypedRows};
use crate::limits::Lease;
use crate::storage::{Column, Series, Type};

pub(in crate::formats) struct JsonTable {
    is_array: bool,
    /// The first objects' keys, and the kind of column that the first value of each suggests.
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
        let (mut header, sample) = (first.unwrapped()?.keys(), Record::sample(rows));
        let mut known: HashSet<String> = header.iter().cloned().collect();
        header.extend(sample.iter().flat_map(Record::keys).filter(|key| known.insert(key.clone())));
        let is_key = |name: &String| header.iter().any(|key| same_name(key, name));
        if matches!(wanted, Wanted::Table(names) if !names.iter().all(is_key))
            && Wanted::Edges.is_named_by(&header)
        {
            return Ok(None);
        }
        let first_value =
            |key: &str| sample.iter().filter_map(|record| record.get(key)).find(|&value| value != "null");
        let kind = |key: &String| match first_value(key).unwrap_or("null").as_bytes()[0] {
            b'-' | b'0'..=b'9' => Kind::Weight,
            b't' | b'f' => Kind::Typed(Type::Bool),
            _ => Kind::Typed(Type::String),
        };
        Ok(Some(Self { is_array, kinds: header.iter().map(kind).collect(), header }))
    }

    pub fn read(
        &self,
        text: Text,
        wanted: Wanted,
        types: Option<&[Type]>,
        order: Option<DateOrder>,
    ) -> Result<TypedRows> {
        let positions = wanted.choose(&self.header, text.name.display(), &text.monitor)?;
        let names: Vec<String> = positions.iter().map(|&at| self.header[at].clone()).collect();
        let mut columns: Vec<Cells> = match types {
            Some(types) => types.iter().map(|ty| Cells::new(&Kind::Typed(ty.clone()))).collect(),
            None => {
                positions.iter().map(|&at| Cells::new(&Kind::Gapped(self.kinds[at].clone().into()))).collect()
            }
        };
        let (lease, mut bytes) = (Lease::apart(), 0);
        let mut add = |record: Record<'_>, _, _: &[u8]| {
            let record = record.unwrapped()?;
            if types.is_none()
                && let Some((key, _)) =
                    record.0.iter().find(|(key, _)| !self.header.iter().any(|name| name == key))
            {
                return Err(Error::data(format!("the key `{key:.60}` is not in the first rows"))
                    .with_help("add it to the first, with the value `null`"));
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
        let column = |(at, cells): (usize, Cells)| {
            let Some(types) = types else { return Ok(in_own_type(&cells.finish())) };
            let mut settlement = Settlement::new(&types[at], order);
            let locate =
                |row, error: Error| error.in_context(format_args!("row {row}")).in_column(&names[at]);
            settlement.add(cells.into_part(), &locate).and_then(|column| settlement.finish(&column))
        };
        let columns = columns.into_iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(TypedRows::new(names, columns))
    }
}

fn in_own_type(optional: &Column) -> Series {
    let values = if let Column::List(_, values) = optional { values } else { optional };
    Series::new(optional, values.ty().optional()).narrowed()
}

/// Tells how long the value is.
fn push(value: Option<&str>, column: &mut Cells) -> Result<usize> {
    match value.filter(|&value| value != "null") {
        Some(value) => column.push(text(value)?.as_bytes(), NumberStyle::PLAIN)?,
        None if column.is_optional() => column.push_null(),
        None => return Err(missing("the value is missing")),
    }
    Ok(value.map_or(0, str::len))
}
