//! The shape of a file's rows, and parsing by it.

use std::borrow::Cow;

use super::cells::{Cells, Guess, Kind};
use super::chunks::{Chunk, Text};
use super::numbers::Spelling;
use super::quick;
use super::records::{Dialect, Records, Separator};
use super::sample::COMMENT_MARKS;
use crate::error::{Error, Result, counted};
use crate::formats::DecimalMark;
use crate::storage::{Column, Type};

pub(in crate::formats) struct Layout {
    pub dialect: Dialect,
    /// The field that each column is read from.
    pub positions: Vec<usize>,
    /// The fields of a row. Any beyond them must be empty.
    pub(super) width: usize,
    pub(super) header: Option<Vec<String>>,
    /// The first field of every row, in a format that has one.
    tag: Option<&'static str>,
    pub(super) spelling: Spelling,
    /// The first row's line and chosen fields, if it may be a header.
    pub unclear_row: Option<(u64, Vec<String>)>,
}

impl Layout {
    /// Rows of `columns` numbers between blanks, after a `tag` if there is one.
    pub fn fixed(tag: Option<&'static str>, columns: usize, comment_marks: &'static [u8]) -> Self {
        let first = usize::from(tag.is_some());
        Self {
            dialect: Dialect { separator: Separator::Blanks, comment_marks },
            positions: (first..first + columns).collect(),
            width: first + columns,
            header: None,
            tag,
            spelling: Spelling::PLAIN,
            unclear_row: None,
        }
    }

    /// The refusal for a first row that may be a header.
    pub fn unclear(&self, text: &Text) -> Option<Error> {
        let (line, fields) = self.unclear_row.as_ref()?;
        let message = format!("cannot tell whether the first row ({}) is a header", fields.join(", "));
        Some(Error::data(message).at_line(&text.name, *line).with_help("say so with --header or --no-header"))
    }

    /// The header's name for each column, or else its position.
    pub fn names(&self) -> Vec<String> {
        let name = |&at: &usize| {
            self.header.as_ref().map_or_else(|| format!("column{}", at + 1), |header| header[at].clone())
        };
        self.positions.iter().map(name).collect()
    }

    pub fn parse(&self, chunk: &Chunk, kinds: &[Kind]) -> Result<Vec<Column>> {
        if let Some(columns) = self.parse_quickly(chunk, kinds) {
            return Ok(columns);
        }
        let mut columns: Vec<Cells> = kinds.iter().map(Cells::new).collect();
        let all_text = kinds.iter().all(|kind| *kind == Kind::Typed(Type::String));
        self.for_each_row(chunk, all_text, |fields| {
            for ((cells, &at), kind) in columns.iter_mut().zip(&self.positions).zip(kinds) {
                cells
                    .push(&fields[at], self.spelling)
                    .map_err(|error| self.in_column(error, at, kind, &fields[at]))?;
            }
            Ok(())
        })?;
        Ok(columns.into_iter().map(Cells::finish).collect())
    }

    /// The type that each column of a chunk needs.
    pub fn guess(&self, chunk: &Chunk) -> Result<Vec<Guess>> {
        let mut guesses = vec![Guess::Nothing; self.positions.len()];
        self.for_each_row(chunk, false, |fields| {
            for (guess, &at) in
                guesses.iter_mut().zip(&self.positions).filter(|(guess, _)| **guess != Guess::String)
            {
                *guess = Guess::of(&fields[at], self.spelling).max(*guess);
            }
            Ok(())
        })?;
        Ok(guesses)
    }

    /// Gives `error` the place of a chunk's row, counted from 0.
    pub fn locate_row(&self, chunk: &Chunk, mut row: u64, error: Error) -> Error {
        let count_down =
            |_: &[Cow<[u8]>]| row.checked_sub(1).map(|left| row = left).ok_or_else(|| error.clone());
        self.for_each_row(chunk, false, count_down).err().unwrap_or(error)
    }

    fn parse_quickly(&self, chunk: &Chunk, kinds: &[Kind]) -> Option<Vec<Column>> {
        let (greatest, weighted) = match kinds {
            [Kind::Id, Kind::Id, rest @ ..] => (None, !rest.is_empty()),
            [Kind::Index(greatest), Kind::Index(_), rest @ ..] => (Some(*greatest), !rest.is_empty()),
            _ => return None,
        };
        let first = usize::from(self.tag.is_some());
        let is_plain = self.positions.iter().copied().eq(first..first + kinds.len())
            && (!weighted || self.spelling.mark == DecimalMark::Point || !chunk.text.contains(&b'.'));
        let prefix = self.tag.map(|tag| format!("{tag} ")).unwrap_or_default();
        let separators = self.dialect.separator.bytes();
        let columns =
            is_plain.then(|| quick::edges(&chunk.text, prefix.as_bytes(), separators, weighted))??;
        let within = |column: &Column, greatest| matches!(column, Column::Long(ids) if ids.iter().all(|id| (1..=greatest).contains(id)));
        greatest
            .is_none_or(|greatest| columns[..2].iter().all(|column| within(column, greatest)))
            .then_some(columns)
    }

    /// Visits the rows that are not blank, each with all the fields that are read.
    /// With `all_text`, empty fields in quotes make a row.
    #[inline]
    fn for_each_row(
        &self,
        chunk: &Chunk,
        all_text: bool,
        mut visit: impl FnMut(&[Cow<[u8]>]) -> Result<()>,
    ) -> Result<()> {
        refuse_binary(chunk)?;
        let needed = self.positions.iter().max().map_or(0, |last| last + 1);
        let mut records = Records::new(&chunk.text, self.dialect);
        let mut visit_all = || {
            while records.advance()? {
                if !records.is_blank() || all_text && records.quoted {
                    self.check_row(&records.fields, needed)?;
                    visit(&records.fields)?;
                }
            }
            Ok(())
        };
        visit_all().map_err(|error| chunk.locate(error, records.start))
    }

    #[inline]
    fn check_row(&self, fields: &[Cow<[u8]>], needed: usize) -> Result<()> {
        if let Some(tag) = self.tag.filter(|tag| *fields[0] != *tag.as_bytes()) {
            return Err(Error::data(format!("this line should start with `{tag}`")));
        }
        if fields.len() < needed || fields.iter().skip(self.width).any(|field| !field.is_empty()) {
            return Err(self.misshapen(fields, needed));
        }
        // Files joined end to end repeat their header, which must not pass for data.
        // A header of numbers, like a data frame's `0,1`, may equal a row by chance.
        let repeats = |header: &Vec<String>| {
            header.len() > 1
                && header.iter().zip(fields).all(|(name, field)| name.as_bytes() == &**field)
                && !fields.iter().all(|field| self.spelling.reads(field))
        };
        if self.header.as_ref().is_some_and(repeats) {
            return Err(Error::data("the header is repeated here")
                .with_help("remove this line, or use --no-header if it is data"));
        }
        Ok(())
    }

    fn misshapen(&self, fields: &[Cow<[u8]>], needed: usize) -> Error {
        let expected = if self.width == usize::MAX { needed } else { self.width };
        let error = Error::data(format!(
            "this row has {}, where {expected} should be",
            counted(fields.len(), "field")
        ));
        match fields[0].first() {
            Some(mark) if COMMENT_MARKS.contains(mark) => {
                error.with_help("below a CSV header no line is a comment: move it above")
            }
            _ if fields.len() < needed => {
                error.with_help("is the file cut short, or is its --separator another?")
            }
            _ => error.with_help("put a field that holds the separator in quotes"),
        }
    }

    fn in_column(&self, error: Error, at: usize, kind: &Kind, field: &[u8]) -> Error {
        let column =
            self.header.as_ref().map_or_else(|| (at + 1).to_string(), |header| format!("`{}`", header[at]));
        let error = error.in_context(format_args!("column {column}"));
        if *kind == Kind::Weight && self.tag.is_none() && !Spelling::any_reads(field) {
            return error.with_help("if this column is not a weight, leave it out with --columns SRC,DST");
        }
        error
    }
}

pub(super) fn refuse_binary(chunk: &Chunk) -> Result<()> {
    let error = || {
        Error::data("this is not text: it holds a zero byte")
            .with_help("is the file damaged, or in another format?")
    };
    memchr::memchr(0, &chunk.text).map_or(Ok(()), |offset| Err(chunk.locate(error(), offset)))
}
