//! Working a file's layout out from its first rows.
//!
//! A guess stands only when nothing in the file speaks against it. Otherwise the file is refused,
//! with the option that settles it.

use super::chunks::Text;
use super::head::Head;
use super::header;
use super::layout::Layout;
use super::preamble::Preamble;
use super::records::Separator;
use super::sample::{holds_numbers, preview};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::columns::{EdgeColumns, Wanted};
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
        wanted.describe(header.as_deref(), *width, &positions, None).inspect(|choice| text.note(choice));

        let is_numeric = |&(column, &at): &(usize, &usize)| match (wanted, types) {
            (Wanted::Vertices, _) => false,
            (_, Some(types)) => holds_numbers(&types[column]),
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
            EdgeColumns::choose(options, header.as_deref(), *width, &|at| preview(rows, at))
                .map_err(located)?
        };
        // Files that name their columns in a comment give the weight third, whatever they call it.
        let columns = if head.is_header_commented { columns.with_third_as_weight() } else { columns };
        columns.describe(options, header.as_deref(), *width).inspect(|choice| text.note(choice));
        if is_guessed && header.is_none() {
            head.refuse_lists(*width)?;
        }
        // What follows the chosen columns may hold blanks.
        if !is_guessed && head.layout.dialect.separator == Separator::Blanks {
            head.layout.width = usize::MAX;
        }
        Ok((head.into_layout(text, columns.positions(), 2, &columns.roles()[2..], options)?, columns))
    }
}
