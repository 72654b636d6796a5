//! Telling a header, and any title above it, from data.

use super::sample::{Row, commonest};
use crate::formats::columns::{Wanted, same_name};
use crate::storage::Type;

/// A header is looked for in this many rows.
pub(super) const DEEPEST: usize = 12;

/// What the first row below any title is.
#[derive(PartialEq)]
pub(super) enum Heading {
    Header,
    Data,
    /// Nothing shows whether the first row is a header.
    Unclear,
}

/// The number of title rows, and what follows them.
/// `types` are those of the wanted columns, where a program declares them.
pub(super) fn find(
    rows: &[Row],
    wanted: Wanted,
    types: Option<&[Type]>,
    said: Option<bool>,
    follows_comment: bool,
) -> (usize, Heading) {
    if said == Some(false) || rows.is_empty() {
        return (0, Heading::Data);
    }
    let last_rows = &rows[(rows.len() / 2).min(DEEPEST)..];
    let width = commonest(last_rows.iter().map(|row| row.fields.len())).0;
    let numeric: Vec<usize> = match types {
        Some(types) if types.len() == width => (0..width).filter(|&at| types[at].is_number()).collect(),
        _ => {
            let numbers = |at| last_rows.iter().filter(|row| row.is_number(at)).count();
            (0..width).filter(|&at| 10 * numbers(at) >= 9 * last_rows.len()).collect()
        }
    };
    let is_wordy = |row: &Row| !numeric.is_empty() && !numeric.iter().any(|&at| row.is_number(at));
    let filled = commonest(last_rows.iter().map(Row::filled)).0;
    let is_full =
        |row: &Row| row.fields.len() >= width && row.filled() + 1 >= filled && row.filled() >= filled.min(2);
    let could_be_data =
        |row: &Row| row.fields.len() == width && is_full(row) && numeric.iter().all(|&at| row.is_number(at));
    let has_title_above = |index: usize| {
        let set_apart = rows[index].follows_blank && numeric.is_empty() && width > 1;
        set_apart || !rows[..index].iter().any(could_be_data)
    };

    let mut candidates = (0..rows.len().min(DEEPEST)).filter(|&index| has_title_above(index));
    let named = candidates.clone().find(|&index| wanted.is_named_by(&rows[index].fields));
    let is_shaped = |row: &Row| row.fields.len() == width && is_full(row);
    let first_full = candidates.find(|&index| is_shaped(&rows[index]));
    match (named, first_full) {
        (Some(index), _) => (index, Heading::Header),
        (_, Some(index)) if is_wordy(&rows[index]) && !reappears(rows, index, wanted) => {
            (index, Heading::Header)
        }
        // The comment may be the header, and taking the next row for one would lose it.
        _ if said.is_none()
            && matches!(wanted, Wanted::Everything)
            && follows_comment
            && !numeric.is_empty()
            && could_be_data(&rows[0]) =>
        {
            (0, Heading::Unclear)
        }
        _ if said == Some(true) || matches!(wanted, Wanted::Everything) => {
            let is_title = |row: &Row| row.filled() < filled.min(2);
            (rows.iter().take(DEEPEST).position(|row| !is_title(row)).unwrap_or(0), Heading::Header)
        }
        // With no header to end it, a title is words set apart from numbers by a blank row.
        (_, Some(index)) if rows[index].follows_blank && rows[..index].iter().all(is_wordy) => {
            (index, Heading::Data)
        }
        _ if is_wordy(&rows[0]) && rows[0].fields.len() > width => (0, Heading::Header),
        _ if numeric.is_empty() && may_be_header(&rows[0], wanted) => (0, Heading::Unclear),
        _ => (0, Heading::Data),
    }
}

/// Whether a row of two names is an edge after all, as one of them is a vertex further down.
fn reappears(rows: &[Row], index: usize, wanted: Wanted) -> bool {
    let names = &rows[index].fields;
    let mentions = |row: &Row| row.fields != *names && row.fields.iter().any(|field| names.contains(field));
    matches!(wanted, Wanted::Edges) && names.len() == 2 && rows[index + 1..].iter().any(mentions)
}

fn may_be_header(row: &Row, wanted: Wanted) -> bool {
    /// Shorter names are too likely to be data by chance.
    const TELLING: usize = 3;
    match wanted {
        Wanted::Edges | Wanted::ChosenEdges(_) => !(0..row.fields.len()).any(|at| row.is_number(at)),
        Wanted::Table(names) => {
            names.iter().zip(&row.fields).any(|(name, field)| name.len() >= TELLING && same_name(name, field))
        }
        Wanted::Vertices | Wanted::Everything => false,
    }
}
