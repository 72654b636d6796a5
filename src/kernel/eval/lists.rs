//! Functions that make and read lists.

use std::sync::Arc;

use super::compare::compare;
use super::vectorized::flags;
use super::{mistyped, spread};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::afford;
use crate::plan::{Call, Function};
use crate::storage::{Column, Number, Segments, Type, Value, with_number};

/// The most items in the lists of one batch. More is most likely a mistake in the program.
const MOST_ITEMS: usize = 1 << 28;

/// `arguments` are plain, with a value for each row.
pub(super) fn apply(call: &Call, arguments: &[Column], rows: usize) -> Result<Column> {
    match (&call.function, arguments, &call.ty) {
        (Function::IsPresent, [Column::List(lists, _)], _) => {
            Ok(Column::Bool(lists.ranges().map(|list| !list.is_empty()).collect()))
        }
        (Function::Unwrap, [Column::List(lists, items)], ty) => Ok(unwrap(lists, items, ty)),
        (Function::List, [items], _) => Ok(Column::List(Segments::even(rows, 1), Arc::new(items.clone()))),
        (Function::List, _, Type::List(item)) => {
            Ok(Column::List(Segments::even(rows, arguments.len()), Arc::new(by_row(item, arguments, rows)?)))
        }
        (Function::Repeat, [Column::Int(counts), values], _) => {
            if let Some(count) = counts.iter().find(|&&count| count < 0) {
                return Err(Error::evaluation(format!("an array cannot have {count} items")));
            }
            let lists = segments(counts.iter().map(|&count| count as usize))?;
            if let Column::String(texts) = values {
                afford(
                    lists.ranges().enumerate().map(|(row, list)| list.len() * texts.bytes(row).len()).sum(),
                )?;
            }
            let items = values.take(&owners(&lists));
            Ok(Column::List(lists, Arc::new(items)))
        }
        (Function::Range, [Column::Int(starts), Column::Int(ends)], _) => ranges(starts, ends),
        (Function::Range, [Column::Long(starts), Column::Long(ends)], _) => ranges(starts, ends),
        (Function::Append, [Column::List(lists, items), values], Type::List(item)) => {
            let longer = segments((0..rows).map(|row| lists.range(row).len() + 1))?;
            let (first, old) = (lists.offset(0), items.slice(lists.extent()));
            let places = lists.ranges().zip(old.len()..).flat_map(|(list, added)| {
                (list.start - first..list.end - first).chain([added]).map(|place| place as u32)
            });
            let items = Column::concat(item, &[&old, values])?.take(&Vec::from_iter(places));
            Ok(Column::List(longer, Arc::new(items)))
        }
        (Function::Contains, [Column::List(lists, items), values], _) => {
            let (first, items) = (lists.offset(0), items.slice(lists.extent()));
            let equal = compare(&Function::Equal, &items, &values.take(&owners(lists)))?;
            let equal = flags(&equal)?;
            let is_in =
                |list: std::ops::Range<usize>| equal[list.start - first..list.end - first].contains(&true);
            Ok(Column::Bool(lists.ranges().map(is_in).collect()))
        }
        (Function::Item, [Column::List(lists, items), Column::Int(indexes)], _) => {
            let first = lists.offset(0);
            let place = |(list, &index): (std::ops::Range<usize>, &i32)| match usize::try_from(index) {
                Ok(index) if index < list.len() => Ok((list.start - first + index) as u32),
                _ => Err(Error::evaluation(format!(
                    "index {index} is outside an array of length {}",
                    list.len()
                ))),
            };
            let places: Vec<u32> = lists.ranges().zip(indexes.iter()).map(place).collect::<Result<_>>()?;
            Ok(items.slice(lists.extent()).take(&places))
        }
        (Function::Length, [Column::List(lists, _)], _) => {
            Ok(Column::Int(lists.ranges().map(|list| list.len() as i32).collect()))
        }
        (Function::Length, [Column::String(texts)], _) if texts.all_bytes().is_ascii() => {
            Ok(Column::Int(texts.segments.ranges().map(|text| text.len() as i32).collect()))
        }
        (Function::Length, [Column::String(texts)], _) => {
            Ok(Column::Int((0..rows).map(|row| texts.text(row).chars().count() as i32).collect()))
        }
        _ => Err(mistyped(&call.function, arguments)),
    }
}

/// All nulls take the first value, which keeps any dictionary encoding. Where there is no null, nothing is copied.
fn unwrap(optionals: &Segments, values: &Column, ty: &Type) -> Column {
    let (extent, rows) = (optionals.extent(), optionals.len());
    let values = values.slice(extent.clone());
    match values.len() {
        present if present == rows => values,
        0 => Column::repeat(&Value::blank(ty), rows),
        _ => {
            let place =
                |list: std::ops::Range<usize>| ((list.start - extent.start) * list.len().min(1)) as u32;
            values.take(&Vec::from_iter(optionals.ranges().map(place)))
        }
    }
}

/// The values of the first row, then those of the second, and so on.
fn by_row(ty: &Type, columns: &[Column], rows: usize) -> Result<Column> {
    with_number!(ty, T => {
        let mut items = vec![T::default(); rows * columns.len()];
        for (place, column) in columns.iter().filter_map(T::items).enumerate() {
            items.chunks_exact_mut(columns.len()).zip(column.iter()).for_each(|(row, &item)| row[place] = item);
        }
        Ok(T::column(items))
    }, _ => {
        let places = |row| (0..columns.len()).map(move |column| (column * rows + row) as u32);
        let by_column = Column::concat(ty, &columns.iter().collect::<Vec<_>>())?;
        Ok(by_column.take(&(0..rows).flat_map(places).collect::<Vec<_>>()))
    })
}

fn ranges<T: Number + Into<i64>>(starts: &[T], ends: &[T]) -> Result<Column>
where
    std::ops::Range<T>: Iterator<Item = T>,
{
    let bounds = || starts.iter().zip(ends);
    let lists = segments(
        bounds().map(|(&start, &end)| i64::saturating_sub(end.into(), start.into()).max(0) as usize),
    )?;
    let mut items = Vec::with_capacity(lists.extent().len());
    bounds().for_each(|(&start, &end)| items.extend(start..end));
    Ok(Column::List(lists, Arc::new(T::column(items))))
}

fn segments(lengths: impl Iterator<Item = usize> + Clone) -> Result<Segments> {
    match lengths.clone().fold(0, usize::saturating_add) {
        items @ ..=MOST_ITEMS => afford(size_of::<u64>() * items).map(|()| Segments::from_lengths(lengths)),
        items => Err(Error::new(ErrorKind::Memory, format!("this would make {items} array items at once"))
            .with_help(format!("the limit is {MOST_ITEMS}"))),
    }
}

/// For each item, the list that it is in.
fn owners(lists: &Segments) -> Vec<u32> {
    lists.ranges().zip(0..).flat_map(|(list, row)| std::iter::repeat_n(row, list.len())).collect()
}

/// Combines each item of the lists `a` with the item at its position in `b`, or with `b` itself if that is no list.
pub(super) fn zip_items(
    a: &Column,
    b: &Column,
    combine: impl FnOnce(&Column, &Column) -> Result<Column>,
) -> Result<Column> {
    let rows = if a.len() == 1 { b.len() } else { a.len() };
    let (a, b) = (spread(a.clone(), rows)?, spread(b.clone(), rows)?);
    let partners = match (&a, &b) {
        (Column::List(a, _), Column::List(b, items)) => {
            if let Some((a, b)) = a.ranges().zip(b.ranges()).find(|(a, b)| a.len() != b.len()) {
                return Err(Error::evaluation(format!(
                    "arrays of lengths {} and {} cannot be combined",
                    a.len(),
                    b.len()
                )));
            }
            items.slice(b.extent())
        }
        (Column::List(lists, _), numbers) => numbers.take(&owners(lists)),
        _ => b,
    };
    a.map_items(|items| combine(items, &partners))
}
