//! The shape of a file's rows, and parsing by it.

use std::borrow::Cow;

use super::cells::{Cells, Guess, Kind};
use super::chunks::{Chunk, Text};
use super::header::{self, Heading};
use super::numbers::Spelling;
use super::quick;
use super::records::{Dialect, Records, Separator};
use super::sample::{COMMENT_MARKS, Sample, commonest};
use crate::error::{Error, Result};
use crate::formats::columns::Wanted;
use crate::formats::ending::Ending;
use crate::formats::{DecimalMark, ReadOptions};
use crate::storage::{Column, Type};

pub(in crate::formats) struct Layout {
    pub dialect: Dialect,
    /// The field that each column is read from.
    pub positions: Vec<usize>,
    /// The fields of a row. Any beyond them must be empty.
    width: usize,
    header: Option<Vec<String>>,
    /// The first field of every row, in a format that has one.
    tag: Option<&'static str>,
    spelling: Spelling,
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

    /// Works the layout out from the first rows, and leaves `text` at the first row of data.
    pub fn detect(
        text: &mut Text,
        wanted: Wanted,
        types: Option<&[Type]>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let separator = stated_separator(text, options)?;
        text.skip_comments(COMMENT_MARKS)?;
        let head = text.peek_chunk()?;
        refuse_binary(&head)?;
        let Sample { separator, rows } = match separator {
            Some(separator) => Sample::split(&head.text, separator),
            None => Sample::detect(&head.text, wanted, Ending::of(&text.name)),
        };
        let mut layout = Self::fixed(None, wanted.least(), COMMENT_MARKS);
        layout.dialect.separator = separator;
        let (title, heading) = header::find(&rows, wanted, types, options.header);
        let rows = &rows[title..];
        let Some(first) = rows.first() else {
            text.note("there are no rows");
            return Ok(layout);
        };
        if title > 0 {
            text.note(format_args!("skipping the title above line {}", head.line_at(first.bytes.start)));
        }

        text.skip(if heading == Heading::Header { first.bytes.end } else { first.bytes.start });
        if heading == Heading::Header {
            layout.positions =
                wanted.under_header(&first.fields).map_err(|error| head.locate(error, first.bytes.start))?;
            (layout.width, layout.header) = (first.fields.len(), Some(first.fields.clone()));
            if separator != Separator::Blanks {
                layout.dialect.comment_marks = b"";
            }
        } else {
            let width = commonest(rows.iter().map(|row| row.fields.len())).0.max(wanted.least());
            let unused = (0..width).take_while(|&at| rows.iter().all(|row| row.field(at).is_empty())).count();
            layout.positions =
                wanted.by_position(unused, width).map_err(|error| head.locate(error, first.bytes.start))?;
            layout.width = width;
        }
        if let Some(choice) = wanted.describe(layout.header.as_deref(), layout.width, &layout.positions) {
            text.note(choice);
        }
        if matches!(wanted, Wanted::ChosenEdges(_)) && separator == Separator::Blanks {
            layout.width = usize::MAX;
        }
        if heading == Heading::Unclear {
            let fields = layout.positions.iter().map(|&at| first.field(at).to_owned()).collect();
            layout.unclear_row = Some((head.line_at(first.bytes.start), fields));
        }

        let is_numeric = |column: usize, at: usize| match (wanted, types) {
            (Wanted::Edges | Wanted::ChosenEdges(_) | Wanted::Vertices, _) => column == 2,
            (_, Some(types)) => types[column].is_number(),
            (_, None) => rows.last().is_some_and(|row| row.is_number(at)),
        };
        let numeric = layout.positions.iter().enumerate().filter(|&(column, &at)| is_numeric(column, at));
        let numeric: Vec<usize> = numeric.map(|(_, &at)| at).collect();
        layout.spelling = match options.decimal {
            Some(mark) => Spelling::grouped(mark),
            None => spelling_of(&text.peek_chunk()?, layout.dialect, &numeric)?,
        };
        Ok(layout)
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
        let repeats = |header: &Vec<String>| {
            header.len() > 1 && header.iter().zip(fields).all(|(name, field)| name.as_bytes() == &**field)
        };
        if self.header.as_ref().is_some_and(repeats) {
            return Err(Error::data("the header is repeated here")
                .with_help("remove this line, or use --no-header if it is data"));
        }
        Ok(())
    }

    fn misshapen(&self, fields: &[Cow<[u8]>], needed: usize) -> Error {
        let expected = if self.width == usize::MAX { needed } else { self.width };
        let plural = if fields.len() == 1 { "" } else { "s" };
        let error =
            Error::data(format!("this row has {} field{plural}, where {expected} should be", fields.len()));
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

/// The user's separator, or the one that a spreadsheet announces with a first line `sep=;`.
fn stated_separator(text: &mut Text, options: &ReadOptions) -> Result<Option<Separator>> {
    let announced =
        if let Some(&[b's', b'e', b'p', b'=', byte]) = text.peek_line()? { Some(byte) } else { None };
    if announced.is_some() {
        text.skip_line();
    }
    match options.separator.or(announced.map(char::from)) {
        None => Ok(None),
        Some(' ') => Ok(Some(Separator::Blanks)),
        Some(mark) if mark == '\t' || mark.is_ascii_punctuation() && !"\".-+".contains(mark) => {
            Ok(Some(Separator::Byte(mark as u8)))
        }
        Some(other) => Err(Error::data(format!("{other:?} cannot separate fields"))),
    }
}

fn refuse_binary(chunk: &Chunk) -> Result<()> {
    let error = || {
        Error::data("this is not text: it holds a zero byte")
            .with_help("is the file damaged, or in another format?")
    };
    memchr::memchr(0, &chunk.text).map_or(Ok(()), |offset| Err(chunk.locate(error(), offset)))
}

/// The spelling of the numbers at the `numeric` positions of a file's first rows.
fn spelling_of(head: &Chunk, dialect: Dialect, numeric: &[usize]) -> Result<Spelling> {
    let mut records = Records::new(&head.text, dialect);
    let mut fields = Vec::new();
    while !numeric.is_empty() && records.advance().unwrap_or(false) {
        fields
            .extend(numeric.iter().filter_map(|&at| Some((records.start, records.fields.get(at)?.clone()))));
    }
    Spelling::of(&fields, dialect.separator).map_err(|(place, error)| head.locate(error, place))
}
