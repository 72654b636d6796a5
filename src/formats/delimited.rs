//! Delimited text whose dialect and columns are stated. Nothing is guessed, skipped or trimmed.

use std::borrow::Cow;
use std::path::Path;

use memchr::{memchr, memchr2};

use super::gather::gather_cells;
use super::source::{is_standard_stream, name_of};
use super::text::{
    Cells, Chunk, Dialect, FastParser, Kind, NumberStyle, Separator, Settlement, Text, line_after,
};
use super::{DateOrder, TypedRows};
use crate::error::{Error, Result};
use crate::limits::MOST_COLUMNS;
use crate::monitor::Monitor;
use crate::storage::{Batch, Type};

/// `None` for an empty field without quotes, which is a missing value.
type Field<'a> = Option<Cow<'a, [u8]>>;

#[derive(Default)]
struct Row<'a> {
    /// Only as many as the schema has.
    fields: Vec<Field<'a>>,
    extent: Extent,
}

#[derive(Clone, Copy, Default)]
struct Extent {
    fields: usize,
    /// Whether a field after those of the schema has text.
    has_surplus: bool,
}

/// What each row of one file is checked against.
struct Expected {
    kinds: Vec<Kind>,
    unused: Vec<usize>,
    first_row: Extent,
}

#[derive(Clone)]
pub(crate) struct Delimited {
    names: Vec<String>,
    types: Vec<Type>,
    /// Lines to leave out at the start.
    pub skip: u64,
    pub delimiter: u8,
    /// Between two, delimiters and line ends are text, and a doubled one stands for itself.
    pub quote: u8,
    /// Makes the next character text.
    pub escape: Option<u8>,
    pub date_order: Option<DateOrder>,
}

impl Delimited {
    /// Comma-separated, with no header.
    pub fn new(names: Vec<String>, types: Vec<Type>) -> Self {
        Self { names, types, skip: 0, delimiter: b',', quote: b'"', escape: None, date_order: None }
    }

    /// Fields after those of the schema are dropped, if every row has as many.
    /// Columns other than the `used`, which ascend, may lack values.
    pub fn read(&self, path: &Path, used: &[usize], monitor: &Monitor) -> Result<Batch> {
        self.read_settled(path, used, monitor)?
            .in_types(&self.types)
            .map_err(|error| error.in_file(name_of(path)))
    }

    /// Gives each bare `decimal` or `timestamp` its scale or its zone, which takes a pass over the file.
    /// A pipe gives its rows only once, so for one they stay bare. Returns all the types.
    pub fn settle(&mut self, path: &Path) -> Result<Vec<Type>> {
        let is_pipe =
            is_standard_stream(path) || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        let is_bare = |ty: &Type| matches!(ty.required(), Type::Decimal(0) | Type::Timestamp(None));
        if !is_pipe && self.types.iter().any(is_bare) {
            self.types = self.read_settled(path, &[], &Monitor::default())?.types;
        }
        Ok(self.types.clone())
    }

    fn read_settled(&self, path: &Path, used: &[usize], monitor: &Monitor) -> Result<TypedRows> {
        let mut text = Text::open(path, monitor)?;
        text.skip_lines(self.skip)?;
        let mut chunks = text.chunks_by(|lines| self.open_row(lines).unwrap_or(lines.len())).peekable();
        let mut first = Row::default();
        if let Some(Ok(chunk)) = chunks.peek() {
            self.row(&chunk.text, 0, &mut first);
        }
        let first_row = first.extent;
        // In text, only an empty field is null.
        let kind = |ty: &Type| match ty.required() {
            Type::String if ty.is_optional() => Kind::Gapped(Kind::Typed(Type::String).into()),
            _ => Kind::Typed(ty.clone()),
        };
        let kinds = Vec::from_iter(self.types.iter().map(kind));
        let unused = Vec::from_iter((0..kinds.len()).filter(|column| used.binary_search(column).is_err()));
        let expected = &Expected { kinds, unused, first_row };
        let parse =
            |chunk: &Chunk| self.parse_fast(chunk, expected).map_or_else(|| self.parse(chunk, expected), Ok);
        let mut settlements =
            Vec::from_iter(self.types.iter().map(|ty| Settlement::new(ty, self.date_order)));
        gather_cells(
            &mut chunks,
            &parse,
            &|chunk, cell, error| self.locate(chunk, cell, error),
            &mut settlements,
        )
        .and_then(|rows| TypedRows::settled(self.names.clone(), &rows, &mut settlements))
        .map_err(|error| error.in_file(name_of(path)))
    }

    fn locate(&self, chunk: &Chunk, (row, column): (usize, usize), error: Error) -> Error {
        let start = (0..row).try_fold(0, |at, _| self.row(&chunk.text, at, &mut Row::default()));
        // Such an error is about dates, and the reader's usual options do not reach this file.
        let help = "write them like 2024-01-31, all with an offset or none, or add `date_order=\"dmy\"` or `\"mdy\"` to `csv(...)`";
        chunk.locate(error.in_column(&self.names[column]).with_help(help), start.unwrap_or(0))
    }

    /// Where a row starts that the text does not finish.
    fn open_row(&self, text: &[u8]) -> Option<usize> {
        memchr2(self.quote, self.escape.unwrap_or(self.quote), text)?;
        let (mut at, mut row) = (0, Row::default());
        while at < text.len() {
            let Some(next) = self.row(text, at, &mut row) else { return Some(at) };
            at = next;
        }
        None
    }

    fn parse_fast(
        &self,
        chunk: &Chunk,
        Expected { kinds, unused, first_row }: &Expected,
    ) -> Option<Vec<Cells>> {
        let escapes = self.escape.is_some_and(|escape| memchr(escape, &chunk.text).is_some());
        if self.quote != b'"' || escapes || first_row.fields > MOST_COLUMNS {
            return None;
        }
        let dialect = Dialect { separator: Separator::Byte(self.delimiter), comment_marks: b"" };
        let width = if first_row.has_surplus { first_row.fields } else { kinds.len() };
        let positions = &Vec::from_iter(0..kinds.len());
        FastParser {
            dialect,
            numbers: NumberStyle::PLAIN,
            width,
            positions,
            tag: None,
            suspect: None,
            unused,
        }
        .parse(&chunk.text, kinds)
    }

    fn parse(&self, chunk: &Chunk, expected: &Expected) -> Result<Vec<Cells>> {
        let mut columns: Vec<Cells> = expected.kinds.iter().map(Cells::new).collect();
        let (mut at, mut row) = (0, Row::default());
        while at < chunk.text.len() {
            let unclosed =
                || chunk.locate(Error::data("a quote or an escape in this row is never closed"), at);
            let next = self.row(&chunk.text, at, &mut row).ok_or_else(unclosed)?;
            if matches!(chunk.text[at], b'\n' | b'\r') && !matches!(&*self.types, [Type::Optional(_)]) {
                row.fields.clear();
            }
            self.push(&row, expected, &mut columns).map_err(|error| chunk.locate(error, at))?;
            at = next;
        }
        Ok(columns)
    }

    fn push(&self, Row { fields, extent }: &Row, expected: &Expected, columns: &mut [Cells]) -> Result<()> {
        let Expected { kinds, unused, first_row } = expected;
        if fields.len() < columns.len() {
            let message = format!("this row has {} of the schema's {} fields", fields.len(), columns.len());
            return Err(Error::data(message).with_help("check the delimiter, and remove blank lines"));
        }
        // Rows of unequal width suggest a delimiter in a field without quotes, whose text would be cut short.
        if extent.fields != first_row.fields && (extent.has_surplus || first_row.has_surplus) {
            let message =
                format!("this row has {} fields, and the first has {}", extent.fields, first_row.fields);
            return Err(Error::data(message).with_help("put a field that holds the delimiter in quotes"));
        }
        for (column, ((field, cells), kind)) in fields.iter().zip(columns).zip(kinds).enumerate() {
            let is_text = *self.types[column].required() == Type::String;
            let field = field.as_deref().map(|field| if is_text { field } else { field.trim_ascii() });
            let in_column = |error: Error| error.in_column(&self.names[column]);
            match field.filter(|field| !field.is_empty() || kind.may_be_empty()) {
                Some(field) => cells.push(field, NumberStyle::PLAIN).map_err(in_column)?,
                None if cells.is_optional() => cells.push_null(),
                None if unused.binary_search(&column).is_ok() => cells.push_blank(),
                None => return Err(in_column(kind.missing())),
            }
        }
        Ok(())
    }

    /// Splits the row at `at`, and tells where the next starts. `None` if the text ends inside a field.
    fn row<'a>(&self, text: &'a [u8], mut at: usize, Row { fields, extent }: &mut Row<'a>) -> Option<usize> {
        fields.clear();
        *extent = Extent::default();
        loop {
            let rest = &text[at..];
            let is_special = |&byte: &u8| self.ends_field(byte) || Some(byte) == self.escape;
            let plain = rest.iter().position(is_special).unwrap_or(rest.len());
            let is_plain =
                rest.first() != Some(&self.quote) && rest.get(plain).is_none_or(|&end| self.ends_field(end));
            let (field, length) = if is_plain { (rest[..plain].into(), plain) } else { self.unquoted(rest)? };
            if fields.len() < self.types.len() {
                fields.push((length > 0).then_some(field));
            } else {
                extent.has_surplus |= !field.trim_ascii().is_empty();
            }
            extent.fields += 1;
            at += length;
            if text.get(at) != Some(&self.delimiter) {
                return Some(line_after(text, at));
            }
            at += 1;
        }
    }

    fn ends_field(&self, byte: u8) -> bool {
        byte == self.delimiter || matches!(byte, b'\n' | b'\r')
    }

    /// The field that `text` starts with, and how many bytes spell it.
    fn unquoted<'a>(&self, text: &[u8]) -> Option<(Cow<'a, [u8]>, usize)> {
        let mut is_quoted = text[0] == self.quote;
        let (mut field, mut at) = (Vec::new(), usize::from(is_quoted));
        while let Some(&byte) = text.get(at).filter(|&&byte| is_quoted || !self.ends_field(byte)) {
            at += 1;
            let is_quote = is_quoted && byte == self.quote;
            if is_quote && text.get(at) != Some(&self.quote) {
                is_quoted = false;
            } else if is_quote || Some(byte) == self.escape {
                field.push(*text.get(at)?);
                at += 1;
                // After an escaped line end, the field goes on in the next chunk.
                if at == text.len() && matches!(text[at - 1], b'\n' | b'\r') {
                    return None;
                }
            } else {
                field.push(byte);
            }
        }
        (!is_quoted).then(|| (field.into(), at))
    }
}
