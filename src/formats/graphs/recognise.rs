//! Telling the format of a text, by how it starts or else by its name.

use std::path::Path;

use super::attributed::{dot, gml, json, pajek, xml};
use super::{adjacency, dimacs, matrix_market};
use crate::error::Result;
use crate::formats::ending::{Ending, plain_extension};
use crate::formats::text::{Text, lines};
use crate::formats::{TextFormat, foreign};

/// How much of a text is looked at. JSON and XML may be one endless line.
const HEAD_BYTES: usize = 1 << 16;

/// [`Edges`](TextFormat::Edges) stands for any rows of text.
pub(in crate::formats) fn format_of(text: &mut Text) -> Result<TextFormat> {
    let by_name = by_name(&text.name);
    Ok(match by_content(head(text)?)?.or(by_name) {
        Some(TextFormat::Adjlist) if adjacency::is_multiline(head(text)?) => TextFormat::MultilineAdjlist,
        found => found.unwrap_or(TextFormat::Edges),
    })
}

/// The same for a graph. Rows that may make a table, such as RDF's triples, are refused as edges.
pub(super) fn graph_format_of(text: &mut Text) -> Result<TextFormat> {
    let (format, name) = (format_of(text)?, text.name.clone());
    if format == TextFormat::Edges {
        foreign::refuse_text(head(text)?, &name)?;
    }
    Ok(format)
}

/// The start of what is unread. It may end within a line.
pub(in crate::formats) fn head(text: &mut Text) -> Result<&[u8]> {
    let bytes = text.peek_bytes(HEAD_BYTES)?;
    Ok(&bytes[..bytes.len().min(HEAD_BYTES)])
}

fn by_content(head: &[u8]) -> Result<Option<TextFormat>> {
    let first_line_without = |comment: &[u8]| {
        let mut lines = lines(head).map(<[u8]>::trim_ascii);
        lines.find(|line| line.first().is_some_and(|first| !comment.contains(first))).unwrap_or_default()
    };
    let signs = [
        (TextFormat::Mtx, matrix_market::is_banner(first_line_without(b""))),
        (TextFormat::Dimacs, dimacs::is_problem_line(first_line_without(b"c"))),
        (TextFormat::Pajek, lines(head).any(pajek::is_size_line)),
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

/// `.net` is left out: Pajek's files show themselves, and others of that name are edge lists.
fn by_name(name: &Path) -> Option<TextFormat> {
    Some(match (Ending::of(name), &*plain_extension(name)) {
        (Ending::MatrixMarket, _) => TextFormat::Mtx,
        (Ending::Dimacs, _) => TextFormat::Dimacs,
        (Ending::Metis, _) => TextFormat::Metis,
        (_, "graphml") => TextFormat::Graphml,
        (_, "gexf") => TextFormat::Gexf,
        (_, "gml") => TextFormat::Gml,
        (_, "paj") => TextFormat::Pajek,
        (_, "dot" | "gv") => TextFormat::Dot,
        (_, "json" | "jsonl" | "ndjson" | "cyjs") => TextFormat::Json,
        (_, "adjlist") => TextFormat::Adjlist,
        (_, "multiline_adjlist") => TextFormat::MultilineAdjlist,
        (_, "sif") => TextFormat::Sif,
        _ => return None,
    })
}
