//! Lines that start with a comment mark, but may be data or the header.

use super::numbers::NumberStyle;
use super::records::{Dialect, Records, Separator};
use super::sample::{COMMENT_MARKS, DELIMITERS, Row, Sample};
use crate::error::{Error, Result};
use crate::formats::columns::{Wanted, is_attribute};
use crate::formats::messages::shown;
use crate::message::message;

/// What the rows of a file are like.
pub(super) struct RowShape {
    pub separator: Separator,
    pub width: usize,
    /// The positions that hold numbers.
    pub numeric: Vec<usize>,
}

impl RowShape {
    /// Refuses a comment that could as well be a row.
    pub fn check_comment(&self, line: &[u8]) -> Result<()> {
        if self.fits(line.trim_ascii()) { Err(unclear_comment(line)) } else { Ok(()) }
    }

    fn fits(&self, line: &[u8]) -> bool {
        let is_prose = match line {
            [] | [_] => return false,
            [first, second, ..] if first == second => return false,
            [_, second, ..] => *second == b' ' || *second == b'\t' && self.separator == Separator::Blanks,
        };
        // A spreadsheet's errors are like `#N/A` and `#REF!`.
        let stands_for_number = |field: &[u8]| {
            NumberStyle::any_reads(field) || matches!(field, b"#N/A" | [b'#', b'A'..=b'Z', .., b'!' | b'?'])
        };
        let mut records = Records::new(line, Dialect { separator: self.separator, comment_marks: b"" });
        records.advance().unwrap_or(false)
            && records.fields.len() >= self.width
            && records.fields.iter().skip(self.width).all(|field| field.is_empty())
            && (self.width == 1 || records.fields[1..].iter().any(|field| !field.is_empty()))
            && self.numeric.iter().all(|&at| stands_for_number(&records.fields[at]))
            && !(is_prose && self.numeric.is_empty())
    }
}

/// The refusal of a line that may be a comment or a row.
pub(in crate::formats) fn unclear_comment(line: &[u8]) -> Error {
    let mark = line.iter().find(|mark| COMMENT_MARKS.contains(mark)).map_or('#', |&mark| mark.into());
    Error::data(format!("cannot tell whether `{}` is a comment or a row", shown(line))).with_help(message!(
        "use {} if no line is a comment, or else {}",
        Comments = "",
        Comments = mark
    ))
}

/// In a file of nothing but comments, whether this one may be a row.
pub(super) fn may_be_row(comment: &str, wanted: Wanted) -> bool {
    let words: Vec<String> = comment.split([' ', '\t', ',', ';', '|']).map(String::from).collect();
    comment.chars().nth(1).is_some_and(char::is_alphanumeric) && !wanted.is_named_by(&words)
}

/// The names in a comment, if it is the header of rows of this `shape`, as NumPy and SNAP write theirs.
pub(super) fn header_in(
    comment: &str,
    marks: &[u8],
    shape: &RowShape,
    wanted: Wanted,
) -> Result<Option<Row>> {
    let words =
        comment.trim_start_matches(|letter: char| letter.is_ascii() && marks.contains(&(letter as u8)));
    let separators =
        DELIMITERS.iter().map(|&it| Separator::Byte(it)).chain([shape.separator, Separator::Blanks]);
    let split = separators.into_iter().find_map(|separator| {
        let row = Sample::split(words.as_bytes(), Dialect { separator, comment_marks: b"" }).rows.pop()?;
        let has_names = row.filled() == shape.width && !(0..shape.width).any(|at| row.is_number(at));
        (has_names && row.fields.len() == shape.width && shape.width > 1).then_some((row, separator))
    });
    let Some((row, separator)) = split else { return Ok(None) };
    let (names, is_delimited) = (&row.fields, separator != Separator::Blanks);
    let chosen = wanted.under_header(names).ok();
    let is_header = match wanted {
        Wanted::Everything => is_delimited && !shape.numeric.is_empty(),
        Wanted::Vertices => is_delimited && wanted.is_named_by(names),
        Wanted::Table(_) => chosen.is_some() && wanted.is_named_by(names),
        Wanted::ChosenEdges(_) => wanted.is_named_by(names),
        // Prose also splits at blanks, and often has the words `from` and `to`, so names alone prove little.
        Wanted::Edges if !is_delimited => {
            let Some(chosen) = chosen else { return Ok(None) };
            let is_known = |at: usize| chosen[..2].contains(&at) || is_attribute(&names[at]);
            if chosen[..2] != [0, 1] && !(0..shape.width).all(is_known) {
                let help = message!("remove its mark if it is, or use {} if it is not", Header = false);
                return Err(Error::data("cannot tell whether this comment is the header").with_help(help));
            }
            wanted.is_named_by(names) || names.iter().any(|name| is_attribute(name))
        }
        Wanted::Edges => {
            wanted.is_named_by(names) || shape.width <= 3 && names.iter().any(|name| is_attribute(name))
        }
    };
    Ok(is_header.then_some(row))
}
