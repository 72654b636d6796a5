//! Telling a header, and any title above it, from data.

use std::path::Path;

use super::cells::Cells;
use super::ids::is_missing_mark;
use super::kind::Kind;
use super::sample::{Row, commonest, holds_numbers, numeric_positions, preview};
use crate::formats::columns::{Wanted, same_name};
use crate::formats::ending::{Ending, plain_extension};
use crate::storage::Type;

/// A header is looked for in this many rows.
pub(super) const DEEPEST: usize = 12;

/// What the first row below any title is.
#[derive(PartialEq)]
pub(super) enum Heading {
    Header,
    /// It looks like data, but the user or the reader requires a header.
    Assumed,
    Data,
    /// Nothing shows whether the first row is a header.
    Unclear,
}

/// What is known of a file, apart from its rows.
pub(super) struct File<'a> {
    pub name: &'a Path,
    pub wanted: Wanted<'a>,
    /// Those of the wanted columns, where a program declares them.
    pub types: Option<&'a [Type]>,
    /// Whether the user says that there is a header.
    pub said: Option<bool>,
}

/// Whether the name is that of a format without headers: Graphalytics', GAP's or Soufflé's.
pub(super) fn is_never_headed(name: &Path) -> bool {
    ["e", "el", "wel", "facts"].contains(&plain_extension(name).as_str())
}

/// The number of title rows, and what follows them. A header that leaves an index unnamed gets a blank for it.
pub(super) fn find(rows: &mut [Row], file: &File, follows_comment: bool) -> (usize, Heading) {
    let &File { wanted, types, said, .. } = file;
    if said == Some(false) || rows.is_empty() {
        return (0, Heading::Data);
    }
    if has_row_names(rows) {
        rows[0].fields.insert(0, String::new());
        rows[0].written_fields += 1;
        return (0, Heading::Header);
    }
    let rows = &*rows;
    let last_rows = &rows[(rows.len() / 2).min(DEEPEST)..];
    let width = commonest(last_rows.iter().map(|row| row.fields.len())).0;
    let numeric: Vec<usize> = match types {
        Some(types) if types.len() == width => (0..width).filter(|&at| holds_numbers(&types[at])).collect(),
        _ => numeric_positions(last_rows, width),
    };
    let is_wordy = |row: &Row| {
        !numeric.iter().any(|&at| row.is_number(at))
            && numeric.iter().any(|&at| !is_missing_mark(row.field(at).as_bytes()))
    };
    let filled = commonest(last_rows.iter().map(Row::filled)).0;
    let is_full =
        |row: &Row| row.fields.len() >= width && row.filled() + 1 >= filled && row.filled() >= filled.min(2);
    let is_shaped = |row: &Row| row.fields.len() == width && is_full(row);
    let could_be_data = |row: &Row| is_shaped(row) && numeric.iter().all(|&at| row.is_number(at));
    let has_title_above = |index: usize| {
        let set_apart = rows[index].follows_blank && numeric.is_empty() && width > 1;
        set_apart || !rows[..index].iter().any(could_be_data)
    };
    let is_above_integers = numeric.starts_with(&[0, 1]) && is_wordy(&rows[0]) && !rows[0].starts_with_quote;
    let has_usual_names = !could_be_data(&rows[0]) && wanted.is_plainly_named_by(&rows[0].fields);
    if said.is_none() && is_never_headed(file.name) && !is_above_integers && !has_usual_names {
        return (0, Heading::Data);
    }

    let mut candidates = (0..rows.len().min(DEEPEST)).filter(|&index| has_title_above(index));
    let is_named = |&index: &usize| {
        let names = &rows[index].fields;
        wanted.is_plainly_named_by(names) || wanted.is_named_by(names) && !reappears(rows, index)
    };
    let named = candidates.clone().find(is_named);
    // A spreadsheet may name groups of columns in a row above the header.
    let names_groups = |index: usize| {
        let is_fuller = |next: &Row| is_wordy(next) && next.filled() > rows[index].filled();
        is_wordy(&rows[index]) && rows.get(index + 1).is_some_and(is_fuller)
    };
    let first_full = candidates.find(|&index| is_shaped(&rows[index]) && !names_groups(index));
    let is_edge = |index: usize| matches!(wanted, Wanted::Edges) && width == 2 && reappears(rows, index);
    // An index has no name. Any other number that is missing makes a row of data no header.
    let is_index =
        |at: usize| at == 0 && types.is_none_or(|types| types.first().is_none_or(|ty| !ty.is_optional()));
    let lacks_numbers = |row: &Row| {
        numeric
            .iter()
            .all(|&at| row.field(at).is_empty() && !is_index(at) || is_missing_mark(row.field(at).as_bytes()))
    };
    match (named, first_full) {
        // Words such as `from` and `to` may be vertices, but a header has no number above numbers.
        (Some(0), _)
            if said.is_none()
                && !numeric.is_empty()
                && could_be_data(&rows[0])
                && !is_chosen_by_name(&rows[0], wanted) =>
        {
            (0, Heading::Unclear)
        }
        (Some(index), _) => (index, Heading::Header),
        (_, Some(index)) if is_wordy(&rows[index]) && !is_edge(index) && !lacks_numbers(&rows[index]) => {
            (index, Heading::Header)
        }
        _ if types.is_some_and(|types| heads_values(rows, types)) => (0, Heading::Header),
        _ if numbers_columns(&rows[0], &numeric) || numeric.is_empty() && heads_dates(rows) => {
            (0, Heading::Header)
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
            (rows.iter().take(DEEPEST).position(|row| !is_title(row)).unwrap_or(0), Heading::Assumed)
        }
        // With no header to end it, a title is words set apart from numbers by a blank row.
        (_, Some(index)) if rows[index].follows_blank && rows[..index].iter().all(is_wordy) => {
            (index, Heading::Data)
        }
        _ if is_wordy(&rows[0]) && rows[0].fields.len() > width => (0, Heading::Header),
        _ if numeric.is_empty() && may_be_header(rows, file) => (0, Heading::Unclear),
        _ => (0, Heading::Data),
    }
}

/// Whether the user chose a column by a name that this row has.
fn is_chosen_by_name(row: &Row, wanted: Wanted) -> bool {
    matches!(wanted, Wanted::ChosenEdges(names) | Wanted::Table(names)
        if names.iter().any(|name| name.contains(char::is_alphabetic) && row.fields.contains(name)))
}

/// Whether each row starts with its name, for which the header has no field. So R writes a table.
fn has_row_names(rows: &[Row]) -> bool {
    /// In so few rows, the sources of edges may be 1, 2, 3 by chance.
    const FEW: usize = 10;
    let [header, data @ ..] = rows else { return false };
    let column = |at| preview(data, at);
    let is_one_short = data.iter().all(|row| row.written_fields == header.written_fields + 1);
    if data.is_empty() || !is_one_short || (0..header.fields.len()).any(|at| header.is_number(at)) {
        return false;
    }
    if rows.iter().all(|row| row.starts_with_quote) {
        return column(0).is_distinct();
    }
    header.filled() > 1
        && column(0).counts_rows()
        && (data.len() > FEW || column(0).overlap(&column(1)) == 0.0)
}

/// Whether this is `0,1,…`, which pandas writes for columns without names, and cannot be data.
fn numbers_columns(row: &Row, numeric: &[usize]) -> bool {
    let index = usize::from(row.field(0).is_empty());
    let counts = row.fields[index..].iter().zip(0..).all(|(name, at): (_, usize)| *name == at.to_string());
    let is_above_names = !numeric.contains(&0) && !numeric.contains(&1);
    counts && row.filled() > 1 && if index == 0 { is_above_names } else { numeric.contains(&0) }
}

/// Whether the first row has a word above dates.
fn heads_dates(rows: &[Row]) -> bool {
    let is_word = |field: &str| field.starts_with(char::is_alphabetic) && !is_missing_mark(field.as_bytes());
    (0..rows[0].fields.len()).any(|at| is_word(rows[0].field(at)) && preview(&rows[1..], at).is_dates())
}

/// Whether the first row has a word that is no value in each column of a type other than text, and the second has none.
fn heads_values(rows: &[Row], types: &[Type]) -> bool {
    let [first, second, ..] = rows else { return false };
    let is_word = |row: &Row, at: usize| {
        let (field, kind) = (row.field(at), Kind::Typed(types[at].clone().optional()));
        field.starts_with(char::is_alphabetic) && Cells::single(&kind, field).is_err()
    };
    let typed = Vec::from_iter((0..types.len()).filter(|&at| *types[at].required() != Type::String));
    first.fields.len() == types.len()
        && !typed.is_empty()
        && typed.iter().all(|&at| is_word(first, at) && !is_word(second, at))
}

/// Whether one of a row's first two names is a vertex further down.
fn reappears(rows: &[Row], index: usize) -> bool {
    let names = &rows[index].fields;
    let is_name = |field: &String| names.iter().take(2).any(|name| name == field) && !field.is_empty();
    rows[index + 1..].iter().any(|row| row.fields != *names && row.fields.iter().any(is_name))
}

/// In a file without numbers, whether the first row is ambiguous until one of its values occurs again.
fn may_be_header(rows: &[Row], file: &File) -> bool {
    /// Shorter names are too likely to be data by chance.
    const TELLING: usize = 3;
    let (first, others) = (&rows[0], &rows[1..]);
    let has_number = (0..first.fields.len()).any(|at| first.is_number(at));
    let Wanted::Table(names) = file.wanted else {
        return matches!(file.wanted, Wanted::Edges | Wanted::ChosenEdges(_)) && !has_number;
    };
    let is_declared = |(name, field): (&String, &String)| name.len() >= TELLING && same_name(name, field);
    let letters = |field: &str| field.replace(|letter: char| letter.is_ascii_digit(), "");
    let is_like_others = |(at, field): (usize, &String)| {
        field.contains(|letter: char| letter.is_ascii_digit())
            && others.iter().any(|row| letters(row.field(at)) == letters(field))
    };
    // In a plain list nothing can occur again, and most lists have no header.
    let is_plain_list = first.fields.len() == 1
        && Ending::of(file.name) != Ending::Csv
        && !Wanted::Vertices.is_named_by(&first.fields);
    let is_text = file.types.is_none_or(|types| types.iter().all(|ty| *ty.required() == Type::String));
    names.iter().zip(&first.fields).any(is_declared)
        || is_text
            && !has_number
            && !others.is_empty()
            && !is_plain_list
            && !first.fields.iter().enumerate().any(is_like_others)
}
