//! The wording that several readers share.

use std::fmt::Display;
use std::path::Path;

use crate::error::{Error, counted};
use crate::monitor::Monitor;
use crate::storage::graph::Duplicates;

pub(super) const CUT_SHORT: &str = "is the file cut short?";

pub(super) const OPTIONAL_HELP: &str =
    "drop such rows, or fill them in; in a table's declaration, a `?` after the type allows them";

impl Error {
    pub(super) fn in_column(self, name: &str) -> Self {
        self.in_context(format_args!("column `{name}`"))
    }
}

impl Monitor {
    pub(super) fn note_on(&self, file: &Path, message: impl Display) {
        self.note(format!("{}: {message}", file.display()));
    }

    pub(crate) fn note_merged(&self, rows: u64, duplicates: Duplicates, are_counted: bool) {
        let verb = if duplicates == Duplicates::Sum { "summed" } else { "merged" };
        let kept = if are_counted { ", and kept count" } else { "" };
        if rows > 0 {
            self.note(format!("{verb} {}{kept}", counted(rows as usize, "repeated edge")));
        }
    }

    pub(crate) fn note_unlisted(&self, vertices: usize) {
        if vertices > 0 {
            self.note(format!("the vertex list lacks {vertices} of the graph's vertices; they are kept"));
        }
    }
}

/// Refuses a missing value in a column that is not optional. `fault` says how it shows.
pub(super) fn missing(fault: impl Display) -> Error {
    Error::data(format!("{fault}, and the column is not optional")).with_help(OPTIONAL_HELP)
}

/// A syntax error. Nothing is `found` at the end of the file.
pub(super) fn unexpected(wanted: &str, found: Option<&[u8]>) -> Error {
    match found {
        Some(found) => Error::data(format!("expected {wanted}, but found `{}`", shown(found))),
        None => Error::data(format!("the file ends where {wanted} should be")).with_help(CUT_SHORT),
    }
}

/// A field as a message quotes it: short, and on one line.
pub(super) fn shown(field: &[u8]) -> String {
    const LONGEST: usize = 60;
    let text = String::from_utf8_lossy(field);
    let start = text.chars().take(LONGEST).map(|letter| if letter.is_control() { ' ' } else { letter });
    start.chain(text.chars().nth(LONGEST).map(|_| '…')).collect()
}

/// A list of names, cut short so that a wide file does not swamp the message.
pub(super) fn abridged(names: &[String]) -> String {
    const SHOWN: usize = 30;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// The innermost cause of a library's error, which is often the only one that says what is wrong.
pub(super) fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
