//! Working a file's layout out from its first rows.

use super::binary::refuse_binary;
use super::chunks::{Chunk, Text};
use super::header::{self, Heading};
use super::layout::Layout;
use super::numbers::Spelling;
use super::records::{Dialect, Records, Separator};
use super::sample::{COMMENT_MARKS, Sample, commonest};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::columns::Wanted;
use crate::formats::ending::Ending;
use crate::storage::Type;

impl Layout {
    /// Leaves `text` at the first row of data.
    pub fn detect(
        text: &mut Text,
        wanted: Wanted,
        types: Option<&[Type]>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let separator = stated_separator(text, options)?;
        let follows_comment = text.skip_comments(COMMENT_MARKS)?.is_some();
        let head = text.peek_chunk()?;
        let Sample { separator, rows } = match separator {
            Some(separator) => Sample::split(&head.text, separator),
            None => Sample::detect(&head.text, wanted, Ending::of(&text.name)),
        };
        let mut layout = Self::fixed(None, wanted.least(), COMMENT_MARKS);
        layout.dialect.separator = separator;
        refuse_binary(&head, layout.dialect)?;
        let (title, heading) = header::find(&rows, wanted, types, options.header, follows_comment);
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
        // What follows the chosen columns may hold blanks, as NetworkX's attributes do.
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
        Some(mark) if mark.is_ascii() && Separator::Byte(mark as u8).is_unmistakable() => {
            Ok(Some(Separator::Byte(mark as u8)))
        }
        Some(other) => Err(Error::data(format!("{other:?} cannot separate fields"))),
    }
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
