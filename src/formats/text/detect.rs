//! Working a file's layout out from its first rows.
//!
//! A guess stands only when nothing in the file speaks against it. Otherwise the file is refused,
//! with the option that settles it.

use super::binary::refuse_binary;
use super::chunks::{Chunk, Text};
use super::comments::{self, Shape};
use super::header::{self, Heading};
use super::layout::{Doubt, Layout};
use super::numbers::Spelling;
use super::preamble::Preamble;
use super::records::{Dialect, Records, Separator};
use super::sample::{Row, Sample, commonest, numeric_positions};
use super::{ids, separator};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::columns::{EdgeColumns, Preview, Wanted};
use crate::storage::Type;

impl<'a> Layout<'a> {
    /// For a table or a list of vertices. Leaves `text` at the first row of data.
    pub fn detect(
        text: &mut Text,
        wanted: Wanted,
        types: Option<&[Type]>,
        options: &'a ReadOptions,
    ) -> Result<Self> {
        let preamble = Preamble::read(text, options)?;
        let head = Head::read(text, &preamble, wanted, types, options)?;
        let Head { layout: Layout { header, width, .. }, rows, .. } = &head;
        if rows.is_empty() && header.is_none() {
            return Ok(head.layout);
        }
        let unused = (0..*width).take_while(|&at| rows.iter().all(|row| row.field(at).is_empty())).count();
        let positions =
            header.as_ref().map_or_else(|| wanted.by_position(unused, *width), |it| wanted.under_header(it));
        let positions = positions.map_err(|error| error.at_line(&text.name, head.line))?;
        wanted.describe(header.as_deref(), *width, &positions).inspect(|choice| text.note(choice));

        let is_numeric = |&(column, &at): &(usize, &usize)| match (wanted, types) {
            (Wanted::Vertices, _) => false,
            (_, Some(types)) => types[column].is_number(),
            (_, None) => rows.last().is_some_and(|row| row.is_number(at)),
        };
        let numeric = Vec::from_iter(positions.iter().enumerate().filter(is_numeric).map(|(_, &at)| at));
        let ids = if matches!(wanted, Wanted::Vertices) { 1 } else { 0 };
        head.into_layout(text, positions, ids, &numeric, options)
    }

    /// The same for edges, below a preamble that has been read.
    pub fn detect_edges(
        text: &mut Text,
        preamble: &Preamble<'a>,
        options: &ReadOptions,
    ) -> Result<(Self, EdgeColumns)> {
        let wanted = Wanted::edges(options.columns.as_deref())?;
        let mut head = Head::read(text, preamble, wanted, None, options)?;
        let Head { layout: Layout { header, width, .. }, rows, .. } = &head;
        if rows.is_empty() && header.is_none() {
            let columns = EdgeColumns::at(&head.layout.positions);
            return Ok((head.into_layout(text, columns.positions(), 2, &[], options)?, columns));
        }
        let located = |error: Error| error.at_line(&text.name, head.line);
        let is_guessed = matches!(wanted, Wanted::Edges);
        let columns = if is_guessed && header.is_none() && header::is_never_headed(&text.name) {
            EdgeColumns::at(&[0, 1, 2][..(*width).min(3)])
        } else {
            let preview = |at| Preview(rows.iter().map(|row| row.field(at).into()).collect());
            EdgeColumns::choose(options, header.as_deref(), *width, &preview).map_err(located)?
        };
        // Files that name their columns in a comment give the weight third, whatever they call it.
        let columns = if head.is_header_commented { columns.with_third_as_weight() } else { columns };
        columns.describe(options, header.as_deref(), *width).inspect(|choice| text.note(choice));
        if is_guessed && header.is_none() {
            head.refuse_ragged(*width)?;
        }
        // What follows the chosen columns may hold blanks.
        if !is_guessed && head.layout.dialect.separator == Separator::Blanks {
            head.layout.width = usize::MAX;
        }
        Ok((head.into_layout(text, columns.positions(), 2, &columns.roles()[2..], options)?, columns))
    }
}

/// What the first rows show, before any column is chosen.
struct Head<'a> {
    chunk: Chunk,
    layout: Layout<'a>,
    /// The line of the header, or else of the first row.
    line: u64,
    /// The rows of data.
    rows: Vec<Row>,
    is_header_commented: bool,
    may_be_headed: bool,
}

impl<'a> Head<'a> {
    fn read(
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
            text.skip(bytes.end);
            fields.resize(written_fields, String::new());
            (head.layout.width, head.layout.header) = (fields.len(), Some(fields));
        } else {
            text.skip(head.rows[0].bytes.start);
            head.layout.width = shape.width;
        }
        if guesses_marks {
            head.doubt_comments(text, preamble, wanted)?;
        }
        Ok(head)
    }

    fn shape(&self, wanted: Wanted) -> Option<Shape> {
        let width = commonest(self.rows.iter().map(|row| row.fields.len())).0.max(wanted.least());
        let (separator, numeric) = (self.layout.dialect.separator, numeric_positions(&self.rows, width));
        (!self.rows.is_empty()).then_some(Shape { separator, width, numeric })
    }

    fn take_commented_header(
        &mut self,
        text: &Text,
        preamble: &Preamble,
        shape: &Shape,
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

    /// Where nobody has said what starts a comment, no line that could be a row is taken for one.
    fn doubt_comments(&mut self, text: &Text, preamble: &Preamble, wanted: Wanted) -> Result<()> {
        let (shape, layout) = (self.shape(wanted), &mut self.layout);
        if layout.header.is_some()
            && !self.is_header_commented
            && layout.dialect.separator != Separator::Blanks
        {
            layout.dialect.comment_marks = b"";
            let starts_with_number = shape.is_some_and(|shape| shape.numeric.first() == Some(&0));
            layout.doubt = starts_with_number.then_some(Doubt::Rows);
            return Ok(());
        }
        let Some(shape) = shape else { return Ok(()) };
        for (line, comment) in preamble.comments.iter().filter(|_| layout.header.is_none()) {
            shape.check_comment(comment.as_bytes()).map_err(|error| error.at_line(&text.name, *line))?;
        }
        layout.doubt = Some(Doubt::Comments(shape));
        Ok(())
    }

    /// Rows of several lengths are lists of neighbours, or damaged. One that is too short for an edge fails later.
    fn refuse_ragged(&self, width: usize) -> Result<()> {
        let is_short = |row: &&Row| (3..width).contains(&row.written_fields);
        let Some(short) = self.rows.iter().find(is_short) else { return Ok(()) };
        let message = format!("this row has {} fields, and most have {width}", short.written_fields);
        let help = "if rows list a vertex's neighbours, use --input-format adjlist; if they are edges, use --columns";
        Err(self.chunk.locate(Error::data(message).with_help(help), short.bytes.start))
    }

    /// The first `ids` of the `positions` hold vertices, and the `numeric` ones numbers.
    fn into_layout(
        self,
        text: &mut Text,
        positions: Vec<usize>,
        ids: usize,
        numeric: &[usize],
        options: &ReadOptions,
    ) -> Result<Layout<'a>> {
        let Self { layout, rows, line, may_be_headed, .. } = self;
        let first_row = || (line, positions.iter().map(|&at| rows[0].field(at).to_owned()).collect());
        let spelling = match options.decimal {
            Some(mark) => Spelling::grouped(mark),
            None => spelling_of(&text.peek_chunk()?, layout.dialect, numeric)?,
        };
        let (unclear_row, id_kinds) = (may_be_headed.then(first_row), ids::kinds(&rows, &positions[..ids]));
        Ok(Layout { positions, spelling, unclear_row, id_kinds, ..layout })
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
