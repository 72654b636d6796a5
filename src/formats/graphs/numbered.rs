//! What the formats share that declare their size and number their vertices from 1.

use super::Listing;
use super::listing::Ranked;
use crate::error::{Error, Result};
use crate::formats::loader::Loader;
use crate::formats::messages::CUT_SHORT;
use crate::formats::text::{Kind, Layout, Text, TextWriter};
use crate::pipeline::in_order;
use crate::storage::graph::{EdgeBatch, check_vertex_count};
use crate::storage::{Batch, Column, Value};

/// The size that a file declares.
pub(super) struct Declared {
    pub vertices: u64,
    pub edges: u64,
    /// The columns of a matrix whose rows, the `vertices`, are other vertices.
    pub columns: Option<u64>,
    line: u64,
}

/// The words of the next line that is not a comment, in lower case. The line stays unread.
pub(super) fn next_words(text: &mut Text, comment_marks: &[u8]) -> Result<Vec<String>> {
    text.skip_comments(comment_marks)?;
    Ok(words(text.peek_line()?.unwrap_or_default()))
}

pub(super) fn words(line: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(line).split_whitespace().map(str::to_lowercase).collect()
}

impl Declared {
    /// Reads the counts, which are words of the next line, and moves past that line.
    pub fn read(text: &mut Text, vertices: &str, edges: &str) -> Result<Self> {
        let count = |word: &str| {
            word.parse::<u64>().map_err(|_| text.locate(Error::data(format!("`{word}` is not a count"))))
        };
        let declared =
            Self { vertices: count(vertices)?, edges: count(edges)?, columns: None, line: text.line() };
        check_vertex_count(declared.vertices).map_err(|error| text.locate(error))?;
        if let Some(size) = text.size().filter(|&size| size < declared.edges) {
            return Err(declared
                .broken(text, format!("{} edges, but the file has only {size} bytes", declared.edges)));
        }
        text.skip_line();
        Ok(declared)
    }

    /// The error of a file that does not hold what it declares.
    pub fn broken(&self, text: &Text, promise: String) -> Error {
        Error::data(format!("this line declares {promise}"))
            .at_line(&text.name, self.line)
            .with_help(CUT_SHORT)
    }

    /// Reads exactly the declared number of rows, which `edges` makes into edges.
    pub fn read_rows(
        &self,
        mut text: Text,
        layout: &Layout,
        mut loader: Loader,
        edges: impl Fn(&[Column]) -> Result<EdgeBatch> + Sync,
    ) -> Result<Loader> {
        let vertices = self.vertices.saturating_add(self.columns.unwrap_or(0));
        check_vertex_count(vertices)?;
        loader.builder.expect_vertices(vertices)?;
        let [sources, targets] =
            [self.vertices, self.columns.unwrap_or(self.vertices)].map(|it| Kind::Index(it as i64));
        let kinds = &[sources, targets, Kind::Weight][..layout.positions.len()];
        let (mut rows, most, line) = (0, self.edges, self.line);
        let parse = |chunk| {
            let columns = layout.parse(&chunk, kinds, None)?;
            Ok((edges(&columns)?, columns[0].len() as u64, chunk))
        };
        in_order(text.chunks(None), parse, |(batch, len, chunk)| {
            if rows + len > most {
                let message = format!("there are more edges than the {most} that line {line} declares");
                return Err(layout.locate_row(&chunk, most - rows, Error::data(message)));
            }
            rows += len;
            loader.add(batch)
        })?;
        if rows < self.edges {
            return Err(self.broken(&text, format!("{} edges, but the file has {rows}", self.edges)));
        }
        loader.add_numbered_vertices(1, self.vertices as usize, self.columns.and(Some(0)))?;
        self.columns
            .iter()
            .try_for_each(|&columns| loader.add_numbered_vertices(1, columns as usize, Some(1)))?;
        Ok(loader)
    }
}

/// Keeps the ids in comments that start with `mark`, unless they are the vertices' numbers.
pub(super) fn write_ids(listing: &Listing, writer: &mut TextWriter, mark: &str) -> Result<()> {
    if listing.ids_lie_in(1..listing.ids.len() as i64 + 1) {
        return Ok(());
    }
    listing.monitor.note("this format numbers vertices from 1: they are renumbered in order, and its comments give each one's id");
    writer.text(format!("{mark} Each vertex's number, and its original id:\n"))?;
    writer.pieces(listing.vertex_parts(), |part| {
        let ids = listing.ids_at(part.clone());
        let comment = |(row, rank): (usize, u32)| match ids.value(row) {
            Value::String(name) => format!("{mark} {} {}\n", rank + 1, serde_json::Value::from(&*name)),
            number => format!("{mark} {} {number}\n", rank + 1),
        };
        Ok(part.enumerate().map(comment).collect::<String>().into_bytes())
    })
}

/// Writes a row for each edge, as `arrange` orders its source, target and weight.
pub(super) fn write_rows(
    listing: &Listing,
    writer: &mut TextWriter,
    arrange: impl Fn(&mut Batch) + Sync,
) -> Result<()> {
    writer.rows(listing.source_parts(), |part| {
        let Ranked { sources, targets, weights, .. } = listing.ranked(part);
        let numbers = |ranks: Vec<u32>| Column::Long(ranks.iter().map(|&rank| i64::from(rank) + 1).collect());
        let mut rows = Batch::new([sources, targets].map(numbers).into_iter().chain(weights).collect());
        arrange(&mut rows);
        rows
    })
}
