//! METIS files: `VERTICES EDGES [FORMAT [CONSTRAINTS]]`, then a line of neighbours for each vertex.

use std::hash::BuildHasher;
use std::io::Write;

use foldhash::quality::FixedState;

use super::Listing;
use super::listing::Ranked;
use super::numbered::{self, Declared, next_words};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::loader::Loader;
use crate::formats::text::{
    Cells, Chunk, Dialect, Kind, NumberStyle, Records, Separator, Text, TextWriter, lines,
};
use crate::message::{Message, message};
use crate::pipeline::in_order;
use crate::storage::Column;
use crate::storage::graph::EdgeBatch;

fn not_metis() -> Message {
    message!("if this is not a METIS file, name its format with {}", Format)
}

/// What a vertex's line holds.
#[derive(Clone, Copy)]
struct Syntax {
    vertices: u64,
    /// The vertex's own size and weights, which come first.
    skipped: usize,
    weighted: bool,
}

/// Counts over some lines, to check against the header.
#[derive(Default)]
struct Totals {
    entries: u64,
    loops: u64,
    /// Hashes of the edges less those of their reverses: zero if each is listed both ways.
    imbalance: u64,
}

pub(in crate::formats) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let words = next_words(&mut text, b"%")?;
    let number = |at: usize, absent: usize| words.get(at).map_or(Some(absent), |word| word.parse().ok());
    let (2..=4, Some(format @ (0 | 1 | 10 | 11 | 100 | 101 | 110 | 111)), Some(constraints)) =
        (words.len(), number(2, 0), number(3, 1))
    else {
        return Err(text
            .locate(Error::data("this line should be `VERTICES EDGES [FORMAT]`"))
            .with_help(not_metis()));
    };
    let declared = Declared::read(&mut text, &words[0], &words[1])?;
    let skipped = (format / 100).saturating_add(format / 10 % 10 * constraints);
    let syntax = Syntax { vertices: declared.vertices, skipped, weighted: format % 10 == 1 };
    if skipped > 0 {
        text.note("ignoring the sizes and weights of vertices");
    }
    let mut loader = Loader::new(context, true, syntax.weighted)?;
    loader.builder.expect_vertices(declared.vertices)?;

    let (mut rows, mut totals) = (0, Totals::default());
    let mut with_first_vertex = |chunk: Chunk| {
        let count =
            lines(&chunk.text).filter(|line| !line.trim_ascii_start().starts_with(b"%")).count() as u64;
        rows += count;
        (chunk, rows - count + 1)
    };
    in_order(
        text.chunks(None).map(|chunk| chunk.map(&mut with_first_vertex)),
        |(chunk, first)| syntax.parse(&chunk, first),
        |(edges, part)| {
            (totals.entries, totals.loops) = (totals.entries + part.entries, totals.loops + part.loops);
            totals.imbalance = totals.imbalance.wrapping_add(part.imbalance);
            loader.add(edges)
        },
    )?;

    // Editors drop blank lines at the end, which is harmless if every edge is there.
    let edges = totals.entries.midpoint(totals.loops);
    if edges != declared.edges || rows < declared.vertices && totals.imbalance != 0 {
        let (vertices, promised) = (declared.vertices, declared.edges);
        let promise = format!(
            "{vertices} vertices and {promised} edges, but the file has {} and {edges}",
            rows.min(vertices)
        );
        return Err(declared.broken(&text, promise).with_help(not_metis()));
    }
    if totals.imbalance != 0 {
        return Err(Error::data(
            "some edge is not listed at both its ends with one weight, as METIS requires",
        ));
    }
    loader.add_numbered_vertices(1, declared.vertices as usize, None)?;
    Ok(loader)
}

impl Syntax {
    /// Each edge once, from lines that start with that of vertex `first`.
    fn parse(self, chunk: &Chunk, first: u64) -> Result<(EdgeBatch, Totals)> {
        let mut records =
            Records::new(&chunk.text, Dialect { separator: Separator::Blanks, comment_marks: b"%" })
                .of_any_width();
        let (mut targets, mut weights) =
            (Cells::new(&Kind::Index(self.vertices as i64)), Cells::new(&Kind::Weight));
        let (mut sources, step) = (Vec::new(), 1 + usize::from(self.weighted));
        let mut parse_all = || {
            for vertex in first.. {
                if !records.advance()? {
                    break;
                }
                let fields = records.fields.get(self.skipped..).unwrap_or_default();
                if vertex > self.vertices && !records.is_blank() {
                    let message = format!("there are more lines than the {} vertices", self.vertices);
                    return Err(Error::data(message).with_help(not_metis()));
                }
                if !fields.len().is_multiple_of(step) {
                    return Err(Error::data("the last neighbour has no weight"));
                }
                for edge in fields.chunks(step) {
                    sources.push(vertex as i64);
                    targets
                        .push(&edge[0], NumberStyle::PLAIN)
                        .map_err(|error| error.with_help(not_metis()))?;
                    edge.get(1).map_or(Ok(()), |weight| weights.push(weight, NumberStyle::PLAIN))?;
                }
            }
            Ok(())
        };
        parse_all().map_err(|error| chunk.locate(error, records.start))?;
        let (Column::Long(targets), weights) = (targets.finish(), self.weighted.then(|| weights.finish()))
        else {
            return Err(Error::internal("indices that are not longs"));
        };
        lesser_halves(&sources, &targets, weights)
    }
}

fn lesser_halves(sources: &[i64], targets: &[i64], weights: Option<Column>) -> Result<(EdgeBatch, Totals)> {
    let (mut kept, mut totals) = (Vec::new(), Totals { entries: sources.len() as u64, ..Totals::default() });
    for (row, (&source, &target)) in sources.iter().zip(targets).enumerate() {
        let weight =
            weights.as_ref().and_then(|weights| weights.value(row).as_f64()).map(|it| (it + 0.0).to_bits());
        let hash = |from: i64, to: i64| FixedState::default().hash_one((from, to, weight));
        totals.imbalance =
            totals.imbalance.wrapping_add(hash(source, target)).wrapping_sub(hash(target, source));
        totals.loops += u64::from(source == target);
        kept.extend((source <= target).then_some(row as u32));
    }
    let half = |ends: &[i64]| Column::Long(kept.iter().map(|&row| ends[row as usize]).collect());
    Ok((
        EdgeBatch::new(half(sources), half(targets), weights.map(|weights| weights.take(&kept)).as_ref())?,
        totals,
    ))
}

pub(super) fn write(listing: &Listing, mut writer: TextWriter) -> Result<()> {
    let info = listing.graph.info();
    if !info.symmetric || info.self_loops > 0 || info.parallel_edges {
        return Err(Error::data("METIS holds only undirected graphs without self loops or parallel edges")
            .with_help(message!("use {} and {}, or write .mtx", Undirected, Repeats = "sum")));
    }
    if !listing.graph.matrix().repeats.runs()?.is_empty() {
        return Err(Error::data("METIS cannot hold the graph's repeated edges").with_help(message!(
            "use {} or {}, or write .mtx",
            Repeats = "sum",
            Repeats = "merge"
        )));
    }
    if listing.len() > 0 && (!listing.graph.matrix().facts.whole_weights || info.weight_range.0 < 1.0) {
        return Err(Error::data("METIS holds only weights that are positive integers")
            .with_help(message!("scale them, leave them out with {}, or write .mtx", Columns = "SRC,DST")));
    }
    numbered::write_ids(listing, &mut writer, "%")?;
    writer.text(format!(
        "{} {}{}\n",
        info.vertices,
        listing.len() / 2,
        if info.weighted { " 1" } else { "" }
    ))?;
    writer.pieces(listing.source_parts(), |part| {
        let Ranked { sources, targets, weights, .. } = listing.ranked(part.clone());
        let (mut text, mut edges) = (Vec::new(), (0..sources.len()).peekable());
        for source in part {
            let mut gap = "";
            while let Some(edge) = edges.next_if(|&edge| sources[edge] as usize == source) {
                write!(text, "{}{}", std::mem::replace(&mut gap, " "), targets[edge] + 1)?;
                weights.iter().try_for_each(|weights| write!(text, " {}", weights.value(edge)))?;
            }
            text.push(b'\n');
        }
        Ok(text)
    })
}
