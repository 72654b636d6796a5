//! Working a file's layout out from its first rows.
//!
//! A guess stands only when nothing in the file speaks against it. Otherwise the file is refused,
//! with the option that settles it.

use super::chunks::Text;
use super::head::Head;
use super::header;
use super::layout::Layout;
use super::numbers::NumberStyle;
use super::preamble::Preamble;
use super::records::Separator;
use super::sample::{holds_numbers, preview};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::columns::{EdgeColumns, Wanted, other_columns};
use crate::formats::properties::{Field, Fields, Spelling};
use crate::storage::Type;

impl<'a> Layout<'a> {
    /// For a table. Leaves `text` at the first row of data.
    pub fn detect(
        text: &mut Text,
        wanted: Wanted,
        types: Option<&[Type]>,
        options: &'a ReadOptions,
    ) -> Result<Self> {
        Self::detect_rows(text, wanted, types, options).map(|(layout, _)| layout)
    }

    /// The same for a list of vertices, whose other columns are properties.
    pub fn detect_vertices(text: &mut Text, options: &'a ReadOptions) -> Result<(Self, Fields)> {
        Self::detect_rows(text, Wanted::Vertices, None, options)
    }

    fn detect_rows(
        text: &mut Text,
        wanted: Wanted,
        types: Option<&[Type]>,
        options: &'a ReadOptions,
    ) -> Result<(Self, Fields)> {
        let preamble = Preamble::read(text, options)?;
        let head = Head::read(text, &preamble, wanted, types, options)?;
        let Head { layout: Layout { header, width, .. }, rows, .. } = &head;
        if rows.is_empty() && header.is_none() {
            return Ok((head.layout, Fields::default()));
        }
        let unused = (0..*width).take_while(|&at| rows.iter().all(|row| row.field(at).is_empty())).count();
        let positions =
            header.as_ref().map_or_else(|| wanted.by_position(unused, *width), |it| wanted.under_header(it));
        let positions = positions.map_err(|error| error.at_line(&text.name, head.line))?;
        let is_list = matches!(wanted, Wanted::Vertices);
        let others = if is_list { other_columns(header.as_deref(), *width, &positions) } else { Vec::new() };
        let fields = head.fields(others, options)?;
        let choice = wanted.describe(header.as_deref(), *width, &positions, &|at| fields.accounts_for(at));
        choice.inspect(|choice| text.note(choice));

        // Decimals are padded, so plain integers in another column do not speak against `1.500`.
        let has_decimals = types.into_iter().flatten().any(|ty| matches!(ty.required(), Type::Decimal(_)));
        let is_unmarked = |at: usize| rows.iter().all(|row| !row.field(at).contains(['.', ',']));
        let is_numeric = |&(column, &at): &(usize, &usize)| match (wanted, types) {
            (Wanted::Vertices, _) => false,
            (_, Some(types)) if has_decimals && types[column].required().is_integer() => !is_unmarked(at),
            (_, Some(types)) => holds_numbers(&types[column]),
            (_, None) => rows.last().is_some_and(|row| row.is_number(at)),
        };
        let numeric = Vec::from_iter(positions.iter().enumerate().filter(is_numeric).map(|(_, &at)| at));
        Ok((
            head.into_layout(text, positions, is_list.into(), &numeric, options)?.also_reading(&fields),
            fields,
        ))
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
        let columns = if is_guessed
            && options.weight.is_none()
            && header.is_none()
            && header::is_never_headed(&text.name)
        {
            EdgeColumns::at(&[0, 1, 2][..(*width).min(3)])
        } else {
            EdgeColumns::choose(options, header.as_deref(), *width, &|at| preview(rows, at))
                .map_err(located)?
        };
        // Files that name their columns in a comment give the weight third, whatever they call it.
        let mut columns = if head.is_header_commented { columns.with_third_as_weight() } else { columns };
        // What follows the chosen columns may hold blanks, and is then no column.
        let may_run_on = !is_guessed && head.layout.dialect.separator == Separator::Blanks;
        let runs_on = may_run_on && rows.iter().any(|row| row.fields.len() != *width);
        let others = if runs_on { Vec::new() } else { columns.others(header.as_deref(), *width) };
        columns.keep(head.fields(others, options)?, options, header.as_deref(), None);
        columns.describe(options, header.as_deref(), *width).inspect(|choice| text.note(choice));
        if is_guessed && header.is_none() {
            head.refuse_lists(*width)?;
        }
        if may_run_on && columns.fields().is_empty() {
            head.layout.width = usize::MAX;
        }
        let layout = head.into_layout(text, columns.positions(), 2, &columns.roles()[2..], options)?;
        Ok((layout.also_reading(columns.fields()), columns))
    }

    fn also_reading(mut self, fields: &Fields) -> Self {
        self.properties = fields.positions().len();
        self.positions.extend(fields.positions());
        self
    }
}

impl Head<'_> {
    /// The `others` as properties. Each has its own style of numbers, and stays text if that is unclear.
    fn fields(&self, mut others: Vec<(usize, String)>, options: &ReadOptions) -> Result<Fields> {
        let Self { layout, rows, .. } = self;
        others.retain(|&(at, _)| layout.header.is_some() || rows.iter().any(|row| !row.field(at).is_empty()));
        Fields::choose(options, others, |at, name| {
            let sample = Vec::from_iter(rows.iter().map(|row| (0, row.field(at).as_bytes().into())));
            let shown = || NumberStyle::of(&sample, layout.dialect.separator).ok();
            let numbers = options.decimal.map(NumberStyle::grouped).or_else(shown);
            let declared = numbers.is_none().then_some(Type::String);
            let numbers = numbers.unwrap_or(NumberStyle::PLAIN);
            Ok(Some(Field::spelled(name, Spelling { numbers, order: options.date_order, declared })))
        })
    }
}
