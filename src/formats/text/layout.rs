//! The shape of a file's rows, and parsing by it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::binary::refuse_binary;
use super::cells::Cells;
use super::chunks::{Chunk, Text};
use super::fast::FastParser;
use super::guess::Guess;
use super::kind::Kind;
use super::missing::Missing;
use super::numbers::NumberStyle;
use super::records::{Dialect, Records, Separator};
use super::row_checks::CommentCheck;
use super::sample::COMMENT_MARKS;
use crate::error::{Error, Result};
use crate::message::message;
use crate::storage::Column;

pub(in crate::formats) struct Layout<'a> {
    pub dialect: Dialect<'a>,
    /// The field that each column is read from.
    pub positions: Vec<usize>,
    /// How many of the last of those hold properties, which a row may lack.
    pub(super) properties: usize,
    /// The fields of a row. Any beyond them must be empty.
    pub(super) width: usize,
    pub(super) header: Option<Vec<String>>,
    /// Whether its first field is in quotes.
    pub(super) is_header_quoted: bool,
    /// The first field of every row, in a format that has one.
    pub(super) tag: Option<u8>,
    pub(super) numbers: NumberStyle,
    /// The first row's line and chosen fields, if it may be a header.
    pub unclear_row: Option<(u64, Vec<String>)>,
    /// The kind of each of the first columns that hold vertices.
    pub id_kinds: Vec<Kind>,
    pub(super) comment_check: Option<CommentCheck>,
    pub(super) has_skipped_row: AtomicBool,
}

/// What a row with only empty fields is.
#[derive(Clone, Copy, PartialEq)]
enum BlankRows {
    Skipped,
    /// A row if some field is in quotes.
    Text,
    /// A row also if it has the file's width.
    Null,
}

impl BlankRows {
    fn of(kinds: &[Kind]) -> Self {
        match kinds {
            _ if kinds.iter().all(|kind| matches!(kind, Kind::Typed(ty) if ty.is_optional())) => Self::Null,
            _ if kinds.iter().all(|kind| kind.may_be_empty() || kind.is_optional()) => Self::Text,
            _ => Self::Skipped,
        }
    }
}

impl<'a> Layout<'a> {
    /// Rows of `columns` numbers between blanks, after a `tag` if there is one.
    pub fn fixed(tag: Option<u8>, columns: usize, comment_marks: &'a [u8]) -> Self {
        let first = usize::from(tag.is_some());
        Self {
            dialect: Dialect { separator: Separator::Blanks, comment_marks },
            positions: (first..first + columns).collect(),
            properties: 0,
            width: first + columns,
            header: None,
            is_header_quoted: false,
            tag,
            numbers: NumberStyle::PLAIN,
            unclear_row: None,
            id_kinds: vec![Kind::Id],
            comment_check: None,
            has_skipped_row: false.into(),
        }
    }

    /// The refusal for a first row that may be a header.
    pub fn unclear(&self, text: &Text) -> Option<Error> {
        let (line, fields) = self.unclear_row.as_ref()?;
        let message = format!("cannot tell whether the first row ({}) is a header", fields.join(", "));
        Some(Error::data(message).at_line(&text.name, *line).with_help(message!(
            "say so with {} or {}",
            Header = true,
            Header = false
        )))
    }

    /// Whether a blank row was skipped under the header of a lone column. Polars and DuckDB write a null so.
    pub fn may_have_skipped_null(&self) -> bool {
        self.header.is_some() && self.has_skipped_row.load(Relaxed)
    }

    /// The header's name for each column, or else its position.
    pub fn names(&self) -> Vec<String> {
        let name = |&at: &usize| {
            self.header.as_ref().map_or_else(|| format!("column{}", at + 1), |header| header[at].clone())
        };
        self.positions.iter().map(name).collect()
    }

    /// A missing value is refused, unless there is `missing` to record it.
    pub fn parse(&self, chunk: &Chunk, kinds: &[Kind], missing: Option<&Missing>) -> Result<Vec<Column>> {
        Ok(self.parse_cells(chunk, kinds, missing)?.into_iter().map(Cells::finish).collect())
    }

    /// The same, for columns that have yet to be settled.
    pub fn parse_cells(
        &self,
        chunk: &Chunk,
        kinds: &[Kind],
        missing: Option<&Missing>,
    ) -> Result<Vec<Cells>> {
        refuse_binary(chunk, self.dialect)?;
        let unused = missing.map(|missing| missing.above(chunk)).unwrap_or_default();
        let fast = FastParser { unused: &unused, ..self.fast_parser() }.parse(&chunk.text, kinds);
        fast.map_or_else(|| self.parse_any(chunk, kinds, missing), Ok)
    }

    fn parse_any(&self, chunk: &Chunk, kinds: &[Kind], missing: Option<&Missing>) -> Result<Vec<Cells>> {
        let mut columns: Vec<Cells> = kinds.iter().map(Cells::new).collect();
        let mut is_recorded = vec![false; kinds.len()];
        self.for_each_row(chunk, usize::MAX, BlankRows::of(kinds), |row| {
            for (column, (&at, kind)) in self.positions.iter().zip(kinds).enumerate() {
                let (cells, field) = (&mut columns[column], row.fields.get(at).map_or(&[][..], |it| it));
                let in_column = |error| self.in_column(error, at, kind, field);
                if !field.is_empty() || kind.may_be_empty() && row.is_quoted(at) {
                    let is_bare = cells.minds_quotes() && !row.is_quoted(at);
                    let push = if is_bare { Cells::push_bare } else { Cells::push };
                    push(cells, field, self.numbers).map_err(in_column)?;
                    continue;
                }
                if cells.push_gap() {
                    continue;
                }
                let missing = missing.ok_or_else(|| in_column(kind.missing()))?;
                if !std::mem::replace(&mut is_recorded[column], true) {
                    missing.record(column, in_column(kind.missing()), chunk, row.start);
                }
                cells.push_blank();
            }
            Ok(())
        })?;
        Ok(columns)
    }

    /// The type that each column needs, in so many `rows` at the start of a chunk.
    pub fn guess(&self, chunk: &Chunk, rows: usize) -> Result<Vec<Guess>> {
        refuse_binary(chunk, self.dialect)?;
        let mut guesses = vec![Guess::default(); self.positions.len()];
        self.for_each_row(chunk, rows, BlankRows::Skipped, |row| {
            for (guess, &at) in guesses.iter_mut().zip(&self.positions) {
                guess.add(&row.fields[at], row.is_quoted(at), self.numbers);
            }
            Ok(())
        })?;
        Ok(guesses)
    }

    /// Gives `error` the place of a chunk's row, counted from 0.
    pub fn locate_row(&self, chunk: &Chunk, row: u64, error: Error) -> Error {
        self.locate_among(chunk, BlankRows::Skipped, row, error)
    }

    /// The same for a cell of the columns that have these `kinds`.
    pub fn locate_cell(
        &self,
        chunk: &Chunk,
        kinds: &[Kind],
        (row, column): (usize, usize),
        error: Error,
    ) -> Error {
        let error = self.in_column(error, self.positions[column], &kinds[column], b"");
        self.locate_among(chunk, BlankRows::of(kinds), row as u64, error)
    }

    fn locate_among(&self, chunk: &Chunk, blanks: BlankRows, mut row: u64, error: Error) -> Error {
        let count_down = |_: &Records| row.checked_sub(1).map(|left| row = left).ok_or_else(|| error.clone());
        self.for_each_row(chunk, usize::MAX, blanks, count_down).err().unwrap_or(error)
    }

    fn fast_parser(&self) -> FastParser<'_> {
        let Self { mut dialect, numbers, tag, ref positions, .. } = *self;
        if matches!(self.comment_check, Some(CommentCheck::Rows)) {
            dialect.comment_marks = COMMENT_MARKS;
        }
        // A repeat of the header must reach `check_row`.
        let names = self.header.iter().flatten().map(String::as_str);
        let suspect = names.enumerate().find(|(_, name)| !numbers.reads(name.as_bytes()));
        FastParser { dialect, numbers, width: self.usual_width(), positions, tag, suspect, unused: &[] }
    }

    /// The fields that a row must have.
    fn needed(&self) -> usize {
        self.positions.iter().rev().skip(self.properties).max().map_or(0, |last| last + 1)
    }

    pub(super) fn usual_width(&self) -> usize {
        if self.width == usize::MAX { self.needed() } else { self.width }
    }

    /// Visits the first `rows`, each with all the fields that are read, unless it is a lone null.
    #[inline]
    fn for_each_row(
        &self,
        chunk: &Chunk,
        mut rows: usize,
        blanks: BlankRows,
        mut visit: impl FnMut(&Records) -> Result<()>,
    ) -> Result<()> {
        let needed = self.needed();
        let mut records = Records::new(&chunk.text, self.dialect);
        let mut visit_all = || {
            while rows > 0 {
                let (skipped, has_row) = (records.end, records.advance()?);
                if self.comment_check.is_some() {
                    self.check_marks(chunk, skipped, &records)?;
                }
                if !has_row {
                    break;
                }
                if !records.is_blank() || blanks != BlankRows::Skipped && records.has_quotes() {
                    self.check_row(&records, needed)?;
                } else if blanks != BlankRows::Null || records.fields.len().max(1) != self.width {
                    if self.width == 1 {
                        self.has_skipped_row.store(true, Relaxed);
                    }
                    continue;
                }
                visit(&records)?;
                rows -= 1;
            }
            Ok(())
        };
        visit_all().map_err(|error| chunk.locate(error, records.start))
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::super::Stream;
    use super::*;
    use crate::formats::DecimalMark::Comma;
    use crate::storage::Type;

    const NUMBERS: &str = "1|7|12345678|-3|0|99|\"5\"";
    const OTHERS: &str = "|-0|007|+1|1.5|1,5|3.0|1e3|1e|-|inf|nan|1e999|3000000000|1234567890123456789|a|a b| 1|1 |\
        é|\u{a0}x|#|NA|\"NA\"|\"3.0\"|\"\"|\"a\"\"b\"|\"a,\n\"|\"a\"b|a\"|\"|\r|yes|a field of over sixteen bytes";

    #[test]
    fn the_fast_parser_agrees_with_the_general_one_on_all_that_it_accepts() {
        let typed =
            [Type::Int, Type::Long, Type::Float, Type::Double, Type::String, Type::Bool].map(Kind::Typed);
        let kinds = [
            &typed[..],
            &[
                Kind::Id,
                Kind::IntegerId { floats: true },
                Kind::Index(50),
                Kind::Weight,
                Kind::Plain,
                Kind::Measure,
                Kind::OptionalText,
                Kind::Typed(Type::Decimal(0)),
                Kind::Typed(Type::Long.optional()),
                Kind::Typed(Type::String.optional()),
            ],
        ]
        .concat();
        let fields = [NUMBERS, OTHERS].map(|fields| Vec::from_iter(fields.split('|')));
        let (random, mut accepted) = (&mut Xoshiro256PlusPlus::seed_from_u64(1), 0);
        for _ in 0..10_000 {
            let mut layout = Layout::fixed(None, random.random_range(1..4), COMMENT_MARKS);
            let separator = *[",", ";", "\t", " "].choose(random).unwrap();
            if separator != " " {
                layout.dialect.separator = Separator::Byte(separator.as_bytes()[0]);
            }
            layout.numbers = *[NumberStyle::PLAIN, NumberStyle::grouped(Comma)].choose(random).unwrap();
            layout.header =
                random.random::<bool>().then(|| ["1", "a", "7"].map(String::from)[..layout.width].into());
            layout.positions.retain(|&at| at == 0 || random.random_bool(0.8));
            let kinds =
                Vec::from_iter(layout.positions.iter().map(|_| kinds.choose(random).unwrap().clone()));
            let mut text = String::new();
            for _ in 0..2 {
                let field = |_| *fields[usize::from(random.random_bool(0.3))].choose(random).unwrap();
                text += &Vec::from_iter((0..layout.width).map(field)).join(separator);
                text += ["\n", "\n", "\r\n", "\r", " \n", ""].choose(random).unwrap();
            }
            let Some(fast) = layout.fast_parser().parse(text.as_bytes(), &kinds) else { continue };
            let stream = Stream::of_pipe(std::io::Cursor::new(text.clone())).unwrap();
            let chunk =
                Text::new(std::path::Path::new("a").into(), stream, Default::default()).peek_chunk().unwrap();
            let shown = |all: Vec<Cells>| format!("{:?}", Vec::from_iter(all.into_iter().map(Cells::finish)));
            assert_eq!(layout.parse_any(&chunk, &kinds, None).map(shown).ok(), Some(shown(fast)), "{text:?}");
            accepted += 1;
        }
        assert!(accepted > 1000, "{accepted}");
    }
}
