//! Splitting rows into fields.
//!
//! This is CSV, widened to what graph files need: runs of blanks as a separator, comments,
//! and padding, which is trimmed unless it is inside quotes.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2};

use super::chunks::line_after;
use super::scan::find;
use crate::error::{Error, Result};

/// A field takes many times the memory of its separator.
const MOST_FIELDS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::formats) enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

impl Separator {
    /// Makes each line one field.
    pub const NONE: Self = Self::Byte(b'\n');

    /// Whether it can be no part of a number, a quote or a line end.
    pub(super) fn is_unmistakable(self) -> bool {
        self.bytes()
            .iter()
            .all(|byte| b" \t".contains(byte) || byte.is_ascii_punctuation() && !b"\".-+".contains(byte))
    }

    /// For each byte, whether it ends a field outside quotes.
    pub(super) fn field_ends(self) -> [bool; 256] {
        let mut ends = [false; 256];
        self.bytes().iter().chain(b"\r\n").for_each(|&byte| ends[usize::from(byte)] = true);
        ends
    }

    /// The bytes that end a field, beside the end of the line.
    pub fn bytes(self) -> [u8; 2] {
        match self {
            Self::Byte(byte) => [byte; 2],
            Self::Blanks => *b" \t",
        }
    }
}

#[derive(Clone, Copy)]
pub(in crate::formats) struct Dialect<'a> {
    pub separator: Separator,
    /// A line that starts with one of these is skipped.
    pub comment_marks: &'a [u8],
}

impl Dialect<'_> {
    #[inline]
    fn is_padding(self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t') && self.separator != Separator::Byte(byte)
    }

    #[inline]
    fn skip_padding(self, text: &[u8], at: usize) -> usize {
        at + text[at..].iter().take_while(|&&byte| self.is_padding(byte)).count()
    }

    #[inline]
    fn is_comment(self, text: &[u8], line: usize) -> bool {
        is_comment(&text[self.skip_padding(text, line)..], self.comment_marks)
    }

    /// How many bytes of these whole lines are whole rows: all, unless a quote is still open.
    pub(super) fn whole_rows(self, text: &[u8]) -> usize {
        let last = memchr(b'"', text).and_then(|_| self.quoted_fields(text).last());
        last.filter(|(_, inside)| inside.end == text.len()).map_or(text.len(), |(row, _)| row)
    }

    /// What is inside each pair of quotes, after the start of its row. An open one runs to the end.
    pub(super) fn quoted_fields(self, text: &[u8]) -> impl Iterator<Item = (usize, Range<usize>)> {
        let (mut at, mut row, separators) = (0, 0, self.separator.bytes());
        std::iter::from_fn(move || {
            loop {
                let mark = find(text, at, *b"\"\r\n");
                let byte = *text.get(mark)?;
                at = mark + 1;
                if byte != b'"' {
                    row = at;
                    continue;
                }
                let separates = |byte: &u8| separators.contains(byte);
                let before = text[row..mark].iter().rfind(|byte| separates(byte) || !self.is_padding(**byte));
                if before.is_none_or(separates) && !self.is_comment(text, row) {
                    let closing = unquote(text, mark, |_| ()).unwrap_or(text.len());
                    at = text.len().min(closing + 1);
                    return Some((row, mark + 1..closing));
                }
            }
        })
    }
}

/// Whether a line starts with one of `marks`. In `#,name`, though, the `#` names a column.
#[inline]
pub(super) fn is_comment(line: &[u8], marks: &[u8]) -> bool {
    line.first().is_some_and(|first| marks.iter().any(|mark| mark == first))
        && !matches!(line, [b'#', b',' | b';', b'"' | b'A'..=b'Z' | b'a'..=b'z' | 0x80.., ..])
}

/// Gives `visit` the text of a quoted field, in pieces that each doubled quote ends.
/// Tells where the closing quote is, if there is one.
#[inline]
pub(super) fn unquote<'a>(text: &'a [u8], opening: usize, mut visit: impl FnMut(&'a [u8])) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        let quote = find(text, at, *b"\"");
        let is_doubled = text.get(quote + 1..)?.starts_with(b"\"");
        visit(&text[at..quote + usize::from(is_doubled)]);
        if !is_doubled {
            return Some(quote);
        }
        at = quote + 2;
    }
}

/// A cursor over the rows of a chunk.
pub(in crate::formats) struct Records<'a> {
    text: &'a [u8],
    dialect: Dialect<'a>,
    ends_field: [bool; 256],
    /// The current row's fields, and its place in the text.
    pub fields: Vec<Cow<'a, [u8]>>,
    pub start: usize,
    pub end: usize,
    /// The positions of the current row's fields that are in quotes, ascending.
    quoted: Vec<usize>,
    most_fields: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect<'a>) -> Self {
        Self {
            text,
            dialect,
            ends_field: dialect.separator.field_ends(),
            fields: Vec::new(),
            start: 0,
            end: 0,
            quoted: Vec::new(),
            most_fields: MOST_FIELDS,
        }
    }

    /// For rows that are lists, of any length.
    pub fn of_any_width(self) -> Self {
        Self { most_fields: usize::MAX, ..self }
    }

    /// Moves to the next row that is not a comment, blank or not. `false` at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        let (text, dialect) = (self.text, self.dialect);
        while dialect.is_comment(text, self.end) {
            self.end = line_after(text, self.end);
        }
        self.start = self.end;
        self.quoted.clear();
        self.fields.clear();
        let is_line_end = |at: usize| matches!(text.get(at), None | Some(b'\n' | b'\r'));
        let mut at = dialect.skip_padding(text, self.start);
        while !(is_line_end(at) && dialect.separator == Separator::Blanks) {
            at = if text.get(at) == Some(&b'"') { self.quoted_field(at)? } else { self.bare_field(at) };
            if is_line_end(at) {
                break;
            }
            if self.is_full() {
                return Err(Error::data(format!("this row has more than {MOST_FIELDS} fields")));
            }
            at = dialect.skip_padding(text, at + 1);
        }
        self.end = if text.get(at) == Some(&b'\n') { at + 1 } else { line_after(text, at) };
        Ok(self.start < text.len())
    }

    /// Whether the current row has as many fields as any may.
    pub(super) fn is_full(&self) -> bool {
        self.fields.len() == self.most_fields
    }

    pub fn is_quoted(&self, at: usize) -> bool {
        self.quoted.binary_search(&at).is_ok()
    }

    pub fn has_quotes(&self) -> bool {
        !self.quoted.is_empty()
    }

    pub fn is_blank(&self) -> bool {
        self.fields.iter().all(|field| field.is_empty())
    }

    #[inline(always)]
    fn bare_field(&mut self, start: usize) -> usize {
        let rest = &self.text[start..];
        let len = rest.iter().position(|&byte| self.ends_field[usize::from(byte)]).unwrap_or(rest.len());
        self.fields.push(Cow::Borrowed(trim(&rest[..len])));
        start + len
    }

    fn quoted_field(&mut self, opening: usize) -> Result<usize> {
        let unclosed = || {
            Error::data("a quote in this row is never closed")
                .with_help("put a field that starts with a quote inside quotes, and double its own")
        };
        let mut inside = Cow::Borrowed(&[][..]);
        let add = |piece| {
            if inside.is_empty() {
                inside = Cow::Borrowed(piece)
            } else {
                inside.to_mut().extend_from_slice(piece)
            }
        };
        let closing = unquote(self.text, opening, add).ok_or_else(unclosed)?;
        let end = match self.dialect.separator {
            Separator::Blanks => closing + 1,
            Separator::Byte(_) => self.dialect.skip_padding(self.text, closing + 1),
        };
        if self.text.get(end).is_some_and(|&byte| !self.ends_field[usize::from(byte)]) {
            // As in `"Red" Hale`, the quotes are part of the text.
            return if memchr2(b'\n', b'\r', &inside).is_some() {
                Err(unclosed())
            } else {
                Ok(self.bare_field(opening))
            };
        }
        self.quoted.push(self.fields.len());
        self.fields.push(inside);
        Ok(end)
    }
}

/// Without white space at either end, a spreadsheet's no-break spaces included.
#[inline(always)]
pub(super) fn trim(field: &[u8]) -> &[u8] {
    match field {
        [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => field,
        _ => str::from_utf8(field).map_or(field, |text| text.trim().as_bytes()),
    }
}
