//! What a file's first rows show, before any column is chosen: the separator, the header and the comments.

use super::binary::refuse_binary;
use super::chunks::{Chunk, Text};
use super::comments::{self, RowShape};
use super::header::{self, Heading};
use super::layout::Layout;
use super::numbers::NumberStyle;
use super::preamble::Preamble;
use super::records::{Dialect, Records, Separator};
use super::row_checks::CommentCheck;
use super::sample::{Row, Sample, commonest, numeric_positions};
use super::{ids, separator};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::columns::Wanted;
use crate::message::message;
use crate::storage::Type;

pub(super) struct Head<'a> {
    chunk: Chunk,
    pub layout: Layout<'a>,
    /// The line of the header, or else of the first row.
    pub line: u64,
    /// The rows of data.
    pub rows: Vec<Row>,
    pub is_header_commented: bool,
    may_be_headed: bool,
}

impl<'a> Head<'a> {
    pub fn read(
        text: &mut Text,
        preamble: &Preamble<'a>,
        wanted: Wanted,
        types: Option<&[Type]>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let (chunk, comment_marks) = (text.peek_chunk()?, preamble.comment_marks);
        let sample = match preamble.separator {
            Some(separator) => Ok(Sample::split(&chunk.text, Dialect { separator, comment_marks })),
            None => separator::detect(&chunk.text, comment_marks, wanted, &text.name),
        };
        let Sample { separator, mut rows } = sample.map_err(|error| text.locate(error))?;
        let mut layout = Layout::fixed(None, wanted.least(), comment_marks);
        layout.dialect.separator = separator;
        refuse_binary(&chunk, layout.dialect)?;

        let file = header::File { name: &text.name, wanted, types, said: options.header };
        let (title, heading) = header::find(&mut rows, &file, !preamble.comments.is_empty());
        rows.drain(..title);
        let line = rows.first().map_or(text.line(), |first| chunk.line_at(first.bytes.start));
        if title > 0 {
            text.note(format_args!("skipping the title above line {line}"));
        }
        let may_be_headed = heading == Heading::Unclear;
        let mut head = Self { chunk, layout, line, rows, is_header_commented: false, may_be_headed };
        let guesses_marks = options.comments.is_none();
        let Some(shape) = head.shape(wanted) else {
            let is_doubtful =
                |(_, comment): &&(u64, String)| guesses_marks && comments::may_be_row(comment, wanted);
            if let Some((line, comment)) = preamble.comments.iter().find(is_doubtful) {
                return Err(comments::unclear_comment(comment.as_bytes()).at_line(&text.name, *line));
            }
            text.note("there are no rows");
            return Ok(head);
        };

        let has_numbers =
            !shape.numeric.is_empty() && shape.numeric.iter().all(|&at| head.rows[0].is_number(at));
        if (heading != Heading::Header || has_numbers) && options.header != Some(false) {
            head.take_commented_header(text, preamble, &shape, wanted)?;
        }
        if matches!(heading, Heading::Header | Heading::Assumed) && !head.is_header_commented {
            let Row { mut fields, written_fields, starts_with_quote, bytes, .. } = head.rows.remove(0);
            head.layout.is_header_quoted = starts_with_quote;
            let underline = head.rows.first().is_some_and(Row::is_underline).then(|| head.rows.remove(0));
            text.skip(underline.map_or(bytes, |row| row.bytes).end);
            fields.resize(written_fields, String::new());
            (head.layout.width, head.layout.header) = (fields.len(), Some(fields));
        } else {
            text.skip(head.rows[0].bytes.start);
            head.layout.width = shape.width;
        }
        if guesses_marks {
            head.check_comments(text, preamble, wanted)?;
        }
        Ok(head)
    }

    fn shape(&self, wanted: Wanted) -> Option<RowShape> {
        let width = commonest(self.rows.iter().map(|row| row.fields.len())).0.max(wanted.least());
        let (separator, numeric) = (self.layout.dialect.separator, numeric_positions(&self.rows, width));
        (!self.rows.is_empty()).then_some(RowShape { separator, width, numeric })
    }

    fn take_commented_header(
        &mut self,
        text: &Text,
        preamble: &Preamble,
        shape: &RowShape,
        wanted: Wanted,
    ) -> Result<()> {
        let has_words = |(_, comment): &&(u64, String)| comment.contains(char::is_alphanumeric);
        let Some((line, comment)) = preamble.comments.iter().rfind(has_words) else { return Ok(()) };
        let header = comments::header_in(comment, preamble.comment_marks, shape, wanted);
        if let Some(header) = header.map_err(|error| error.at_line(&text.name, *line))? {
            (self.layout.header, self.line) = (Some(header.fields), *line);
            (self.is_header_commented, self.may_be_headed) = (true, false);
        }
        Ok(())
    }

    /// Unless the user gave the comment marks, a comment that has the shape of a row is refused.
    fn check_comments(&mut self, text: &Text, preamble: &Preamble, wanted: Wanted) -> Result<()> {
        let (shape, layout) = (self.shape(wanted), &mut self.layout);
        if layout.header.is_some()
            && !self.is_header_commented
            && layout.dialect.separator != Separator::Blanks
        {
            layout.dialect.comment_marks = b"";
            let starts_with_number = shape.is_some_and(|shape| shape.numeric.first() == Some(&0));
            layout.comment_check = starts_with_number.then_some(CommentCheck::Rows);
            return Ok(());
        }
        let Some(shape) = shape else { return Ok(()) };
        for (line, comment) in preamble.comments.iter().filter(|_| layout.header.is_none()) {
            shape.check_comment(comment.as_bytes()).map_err(|error| error.at_line(&text.name, *line))?;
        }
        layout.comment_check = Some(CommentCheck::Comments(shape));
        Ok(())
    }

    /// Rows of several lengths list neighbours, or are damaged. One that is too short for an edge fails later.
    pub fn refuse_lists(&self, width: usize) -> Result<()> {
        let is_short = |row: &&Row| (3..width).contains(&row.written_fields);
        let has_colon = |row: &Row| row.field(0).ends_with(':') && !row.field(1).ends_with(':');
        let (row, message, help) = match self.rows.iter().find(is_short) {
            _ if self.rows.iter().all(has_colon) => {
                (&self.rows[0], "each row's first id ends in a colon".into(), "remove the colons".into())
            }
            Some(short) => (
                short,
                format!("this row has {} fields, and most have {width}", short.written_fields),
                message!("if the rows are edges, use {}", Columns),
            ),
            None => return Ok(()),
        };
        let help =
            help.followed_by(message!("; if each lists a vertex's neighbours, use {}", Format = "adjlist"));
        Err(self.chunk.locate(Error::data(message).with_help(help), row.bytes.start))
    }

    /// The first `ids` of the `positions` hold vertices, and the `numeric` ones numbers.
    pub fn into_layout(
        self,
        text: &mut Text,
        positions: Vec<usize>,
        ids: usize,
        numeric: &[usize],
        options: &ReadOptions,
    ) -> Result<Layout<'a>> {
        let Self { layout, rows, line, may_be_headed, .. } = self;
        let first_row = || (line, positions.iter().map(|&at| rows[0].field(at).to_owned()).collect());
        let numbers = match options.decimal {
            Some(mark) => NumberStyle::grouped(mark),
            None => number_style(&text.peek_chunk()?, layout.dialect, numeric)?,
        };
        let (unclear_row, id_kinds) = (may_be_headed.then(first_row), ids::kinds(&rows, &positions[..ids]));
        Ok(Layout { positions, numbers, unclear_row, id_kinds, ..layout })
    }
}

/// The spelling of the numbers at the `numeric` positions of a file's first rows.
fn number_style(head: &Chunk, dialect: Dialect, numeric: &[usize]) -> Result<NumberStyle> {
    let mut records = Records::new(&head.text, dialect);
    let mut fields = Vec::new();
    while !numeric.is_empty() && records.advance().unwrap_or(false) {
        fields
            .extend(numeric.iter().filter_map(|&at| Some((records.start, records.fields.get(at)?.clone()))));
    }
    NumberStyle::of(&fields, dialect.separator).map_err(|(place, error)| head.locate(error, place))
}
