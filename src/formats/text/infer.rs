//! Typing a column of text that is already in memory.

use std::cell::Cell;

use super::cells::Cells;
use super::ids::is_missing_mark;
use super::kind::Kind;
use super::numbers::NumberStyle;
use super::records::trim;
use super::settle::{Part, Settlement};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::DateOrder;
use crate::formats::batches::batch_ranges;
use crate::pipeline::in_order;
use crate::storage::{Column, Series, Strings, Type};

/// Gives an error the place of a row.
type Locate<'a> = &'a (dyn Fn(usize, Error) -> Error + Sync);

/// The texts as values of `ty`, or of what that settles to.
pub(in crate::formats) fn parse_texts(
    texts: &Strings,
    ty: &Type,
    order: Option<DateOrder>,
    locate: Locate,
) -> Result<Series> {
    let slices = Vec::from_iter(batch_ranges(texts.len()).map(|rows| texts.slice(rows)));
    parse(&slices, (&Kind::Typed(ty.clone()), ty), NumberStyle::PLAIN, order, locate)
}

/// Slices of a column of strings end to end, in the first type that holds every field. It is optional
/// if a field is empty or, unless it stays text, marks a missing value. Dates of unclear order stay text.
pub(in crate::formats) fn infer(
    slices: &[Column],
    numbers: NumberStyle,
    order: Option<DateOrder>,
) -> Result<Series> {
    let texts =
        slices.iter().map(|slice| if let Column::String(texts) = slice { Some(texts.clone()) } else { None });
    let texts: Vec<Strings> =
        texts.collect::<Option<_>>().ok_or_else(|| Error::internal("fields that are not text"))?;
    let fields = || texts.iter().flat_map(Strings::iter).map(trim);
    let (present, has_gaps) = (|| fields().filter(|field| !is_gap(field)), fields().any(is_gap));
    let typed = |ty: Type| (Kind::Typed(ty.clone()), ty);
    let mut candidates = Vec::new();
    if let Some(first) = present().next() {
        candidates.push((Kind::Plain, Type::Long));
        candidates.extend(are_long_amounts(present, numbers).then(|| typed(Type::Decimal(0))));
        candidates.push((Kind::Measure, Type::Double));
        // Codes such as `Y`, `20240131` or `5d` are text, though a declared type would take them.
        let is_truth =
            |field: &[u8]| field.eq_ignore_ascii_case(b"true") || field.eq_ignore_ascii_case(b"false");
        candidates.extend(present().all(is_truth).then(|| typed(Type::Bool)));
        let has_clock = first.contains(&b':');
        let is_version = || first.iter().filter(|&&byte| byte == b'.').count() == 2 && first.len() < 10;
        if !first.iter().all(u8::is_ascii_digit) && !is_version() {
            candidates.extend((!has_clock).then(|| typed(Type::Date)));
            candidates.push(typed(Type::Timestamp(None)));
        }
        candidates.extend((has_clock || first.starts_with(b"PT")).then(|| typed(Type::Duration)));
    }
    for (kind, ty) in candidates {
        let (kind, ty) = if has_gaps { (Kind::Gapped(kind.into()), ty.optional()) } else { (kind, ty) };
        match parse(&texts, (&kind, &ty), numbers, order, &|_, error| error) {
            Err(error) if error.kind() == ErrorKind::Data => (),
            outcome => return outcome,
        }
    }
    let is_empty = |texts: &Column, at| matches!(texts, Column::String(texts) if texts.bytes(at).is_empty());
    Ok(Series::of(&Column::concat(&Type::String, &Vec::from_iter(slices))?).with_nulls(is_empty))
}

/// Whether all have the same decimal places, and some more digits than a double keeps.
fn are_long_amounts<'a, I: Iterator<Item = &'a [u8]>>(fields: impl Fn() -> I, numbers: NumberStyle) -> bool {
    let (places, is_long) = (Cell::new(None), Cell::new(false));
    let is_alike = |field| {
        numbers.exact(field).is_some_and(|number| {
            is_long.set(is_long.get() || number.unscaled.unsigned_abs() >= 10_u128.pow(f64::DIGITS));
            (1..=8).contains(&number.scale)
                && places.replace(Some(number.scale)).is_none_or(|it| it == number.scale)
        })
    };
    fields().all(is_alike) && is_long.get()
}

fn is_gap(field: &[u8]) -> bool {
    field.is_empty() || is_missing_mark(field)
}

fn parse(
    slices: &[Strings],
    (kind, ty): (&Kind, &Type),
    numbers: NumberStyle,
    order: Option<DateOrder>,
    locate: Locate,
) -> Result<Series> {
    let placed =
        slices.iter().scan(0, |end, slice| Some(Ok((std::mem::replace(end, *end + slice.len()), slice))));
    let parse = |(first, slice): (usize, &Strings)| -> Result<(usize, Part)> {
        let mut cells = Cells::with_room(kind, slice.len(), 0);
        for (field, row) in slice.iter().zip(first..) {
            match trim(field) {
                field if ty.is_optional() && is_gap(field) => cells.push_null(),
                field => cells.push_utf8(field, numbers).map_err(|error| locate(row, error))?,
            }
        }
        Ok((first, cells.into_part()))
    };
    let (mut settlement, mut parts) = (Settlement::new(ty, order), Vec::new());
    in_order(placed, parse, |(first, part)| {
        settlement.add(part, &|row, error| locate(first + row, error)).map(|column| parts.push(column))
    })?;
    settlement.finish(&Column::concat(ty, &Vec::from_iter(&parts))?)
}
