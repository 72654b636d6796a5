//! Refusing a row that does not fit its file's layout.

use std::borrow::Cow;

use super::chunks::{Chunk, line_after};
use super::comments::{RowShape, unclear_comment};
use super::ids::is_missing_mark;
use super::kind::Kind;
use super::layout::Layout;
use super::numbers::NumberStyle;
use super::records::Records;
use super::sample::COMMENT_MARKS;
use crate::error::{Error, Result, counted};
use crate::message::message;

/// Which lines that start with `#` or `%` are refused as ambiguous: each could be a comment or a row.
pub(super) enum CommentCheck {
    /// The comments that have this shape.
    Comments(RowShape),
    /// All, in a file that has no comments, and whose rows start with a number.
    Rows,
}

impl Layout<'_> {
    /// Checks a row, and the comments that were skipped from `at` on to reach it.
    #[inline]
    pub(super) fn check_marks(&self, chunk: &Chunk, mut at: usize, row: &Records) -> Result<()> {
        let line = |at: usize| chunk.text[at..line_after(&chunk.text, at)].trim_ascii();
        while at < row.start
            && let Some(CommentCheck::Comments(shape)) = &self.comment_check
        {
            shape.check_comment(line(at)).map_err(|error| chunk.locate(error, at))?;
            at = line_after(&chunk.text, at);
        }
        let is_marked = |first: &Cow<[u8]>| {
            first.first().is_some_and(|mark| COMMENT_MARKS.contains(mark)) && !is_missing_mark(first)
        };
        match self.comment_check {
            Some(CommentCheck::Rows) if row.fields.first().is_some_and(is_marked) && !row.is_quoted(0) => {
                Err(unclear_comment(line(row.start)))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn check_row(&self, row: &Records, needed: usize) -> Result<()> {
        let fields = &row.fields[..];
        if let Some(tag) = self.tag.filter(|tag| *fields[0] != [*tag]) {
            return Err(Error::data(format!("this line should start with `{}`", char::from(tag))));
        }
        if fields.len() < needed || fields.iter().skip(self.width).any(|field| !field.is_empty()) {
            return Err(self.misshapen(fields, needed));
        }
        // Files joined end to end repeat their header, which must not pass for data.
        // A header of numbers, like a data frame's `0,1`, may equal a row by chance.
        let repeats = |header: &Vec<String>| {
            header.len() > 1
                && header.iter().zip(fields).all(|(name, field)| name.as_bytes() == &**field)
                && !fields.iter().all(|field| self.numbers.reads(field))
                && row.is_quoted(0) == self.is_header_quoted
        };
        if self.header.as_ref().is_some_and(repeats) {
            return Err(Error::data("the header is repeated here")
                .with_help("remove this line, or put its first field in quotes if it is data"));
        }
        Ok(())
    }

    fn misshapen(&self, fields: &[Cow<[u8]>], needed: usize) -> Error {
        let expected = self.usual_width();
        let error = Error::data(format!(
            "this row has {}, where {expected} should be",
            counted(fields.len(), "field")
        ));
        match fields[0].first() {
            Some(mark) if COMMENT_MARKS.contains(mark) => error
                .with_help(message!("below a CSV header, a line is a comment only with {}", Comments = "#")),
            _ if fields.len() < needed => {
                error.with_help(message!("is the file cut short, or is its {} another?", Separator))
            }
            _ => error.with_help("put a field that holds the separator in quotes"),
        }
    }

    pub(super) fn in_column(&self, error: Error, at: usize, kind: &Kind, field: &[u8]) -> Error {
        let column =
            self.header.as_ref().map_or_else(|| (at + 1).to_string(), |header| format!("`{}`", header[at]));
        let error = error.in_context(format_args!("column {column}"));
        // Only in an edge list are the columns open to choice.
        if *kind == Kind::Weight && self.id_kinds.len() == 2 && !NumberStyle::any_reads(field) {
            return error.with_help(message!(
                "if this column is not a weight, leave it out with {}",
                Columns = "SRC,DST"
            ));
        }
        error
    }
}
