//! Telling the format of a text, by how it starts or else by its name.

use std::path::Path;

use super::attributed::{dot, gml, json, pajek, xml};
use super::{adjacency, dimacs, matrix_market};
use crate::error::Result;
use crate::formats::TextFormat;
use crate::formats::ending::Ending;
use crate::formats::text::{Text, filled_lines};

/// [`Edges`](TextFormat::Edges) stands for any rows of text.
pub(in crate::formats) fn format_of(text: &mut Text) -> Result<TextFormat> {
    let name = text.name.clone();
    let by_name = if let Ending::Graph(format) = Ending::of(&name) { Some(format) } else { None };
    Ok(match by_content(text.head()?, &name)?.or(by_name) {
        Some(TextFormat::Adjlist) if adjacency::is_multiline(text.head()?) => TextFormat::MultilineAdjlist,
        found => found.unwrap_or(TextFormat::Edges),
    })
}

fn by_content(head: &[u8], name: &Path) -> Result<Option<TextFormat>> {
    let first_line_without =
        |comment: &[u8]| filled_lines(head).find(|line| !comment.contains(&line[0])).unwrap_or_default();
    let signs = [
        (TextFormat::Mtx, matrix_market::is_banner(first_line_without(b""))),
        (TextFormat::Dimacs, dimacs::is_problem_line(first_line_without(b"c"))),
        (TextFormat::Pajek, pajek::starts(head, name)),
        (TextFormat::Json, json::starts(head)),
        (TextFormat::Gml, gml::starts(head)),
        (TextFormat::Dot, dot::starts(head)),
        (TextFormat::Adjlist, adjacency::has_networkx_banner(head)),
    ];
    match signs.into_iter().find(|&(_, is_shown)| is_shown) {
        Some((format, _)) => Ok(Some(format)),
        None => xml::format_of(head),
    }
}
