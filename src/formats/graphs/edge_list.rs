//! An edge to a row: CSV, SNAP, KONECT and Graphalytics files.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Listing;
use super::attributed::networkx;
use crate::error::{Error, Result};
use crate::formats::columns::{EdgeColumns, Preview, same_name};
use crate::formats::direction::{DIRECTION_COLUMN, UNDIRECTED};
use crate::formats::ending::Ending;
use crate::formats::loader::{Loader, refuse_share};
use crate::formats::properties::distinct_names;
use crate::formats::text::{Layout, NumberStyle, Preamble, Text, TextWriter, filled_lines, plain_integer};
use crate::formats::{ReadContext, ReadOptions};
use crate::message::message;
use crate::pipeline::in_order;
use crate::storage::{Column, Strings, Type, Value};

pub(in crate::formats) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let options = context.options;
    let preamble = Preamble::read(&mut text, options)?;
    let comments = Vec::from_iter(preamble.comments.iter().map(|(_, comment)| comment.as_str()));
    let undirected = says_undirected(comments.first().unwrap_or(&""), options)?;
    if networkx::has_attributes(&mut text)? {
        if context.is_share {
            return Err(refuse_share("its edges have attributes"));
        }
        return networkx::read(text, &preamble, context, undirected);
    }
    refuse_tuples(&mut text, options)?;
    let (layout, chosen) = Layout::detect_edges(&mut text, &preamble, options)?;
    let kinds = &chosen.kinds(&layout.id_kinds);
    let mut loader = chosen.loader(context, undirected)?;

    // An ambiguous first row is an edge if its names occur in later rows. With several files that
    // proves nothing, as each may repeat the header.
    let (doubtful, mentions) = (
        layout.unclear_row.as_ref().filter(|_| text.chain.is_none()).map(|(_, names)| &names[..2]),
        AtomicUsize::new(0),
    );
    let is_settled = |names: &[String]| mentions.load(Relaxed) > 2 || names[0] == names[1];
    let (mut has_names, mut first_row, mut rows, name) = (false, None, 0, text.name.clone());
    in_order(
        text.chunks(Some(layout.dialect)),
        |chunk| {
            let columns = layout.parse(&chunk, kinds, None)?;
            if let Some(names) = doubtful.filter(|names| !is_settled(names)) {
                mentions.fetch_add(count_mentions(&columns[..2], names), Relaxed);
            }
            let ends = columns[..2].to_vec();
            Ok((chosen.batch(columns)?, ends))
        },
        |(edges, ends)| {
            if rows == 0 && ends[0].len() > 0 {
                first_row = ends[0].value(0).as_i64().zip(ends[1].value(0).as_i64());
            }
            if !has_names && let Some(odd) = stray_name(&ends, rows == 0) {
                let note = format!("all ids are read as text, as `{odd}` is not a plain 64-bit integer");
                context.monitor().note_on(&name, note);
            }
            has_names |= ends.iter().any(|column| matches!(column, Column::String(_)));
            rows += ends[0].len();
            loader.add(edges)
        },
    )?;
    if let Some(declared) = declared_edges(&comments).filter(|&declared| rows < declared && !context.is_share)
    {
        text.note(format_args!(
            "a comment declares {declared} edges, but there are {rows}; is the file cut short?"
        ));
    }
    // Textbooks and contests start a file with `VERTICES EDGES`, whose two numbers may add two vertices.
    if let Some((vertices, edges @ 3..)) = first_row.filter(|_| !context.is_share)
        && edges == rows as i64 - 1
        && vertices >= loader.builder.vertices() as i64 - 2
    {
        text.note("the first row is read as an edge, but may give the numbers of vertices and edges");
    }
    match layout.unclear(&text) {
        Some(refusal) if !doubtful.is_some_and(is_settled) => Err(refusal),
        _ => Ok(loader),
    }
}

/// What the first comment of a SNAP or KONECT file says.
fn says_undirected(comment: &str, options: &ReadOptions) -> Result<bool> {
    let first = comment.to_lowercase();
    match first.split(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty()) {
        Some("bip") if options.bipartite => Ok(first.starts_with('%')),
        Some("bip") if first.starts_with('%') && options.format.is_none() => Err(Error::data(
            "this KONECT graph is bipartite: the same number means two vertices in its two columns",
        )
        .with_help(message!("keep them apart with {}", Bipartite))),
        Some("sym") => Ok(first.starts_with('%')),
        word => Ok(word == Some("undirected")),
    }
}

/// The count in SNAP's `# Nodes: 5 Edges: 7`, or in KONECT's second line, `% 7 5 5`.
/// Published files exceed it, so it cannot be enforced.
fn declared_edges(comments: &[&str]) -> Option<usize> {
    comments.iter().enumerate().find_map(|(index, comment)| {
        let words: Vec<&str> = comment[1..].split_whitespace().collect();
        match words[..] {
            ["Nodes:", _, "Edges:", edges, ..] => edges.replace(',', "").parse().ok(),
            [edges, left, _] if index == 1 && comment.starts_with('%') && left.parse::<u64>().is_ok() => {
                edges.parse().ok()
            }
            _ => None,
        }
    })
}

/// Refuses rows like `(1, 2)`, whose brackets would become parts of ids.
fn refuse_tuples(text: &mut Text, options: &ReadOptions) -> Result<()> {
    const ROWS: usize = 3;
    let is_tuple = |line: &[u8]| {
        let line = line.strip_suffix(b",").unwrap_or(line);
        let closing = match line.first() {
            Some(b'(') => b')',
            Some(b'[') => b']',
            Some(b'{') => b'}',
            _ => return false,
        };
        // In `(0,1) (0,2)`, each pair of brackets is one id.
        let mut depth = 0;
        let end = line.iter().position(|&byte| {
            depth += i64::from(byte == line[0]) - i64::from(byte == closing);
            depth == 0
        });
        end.is_none_or(|end| end + 1 == line.len()) && line.contains(&b',')
    };
    let head = text.peek_chunk()?;
    let mut rows = filled_lines(&head.text).peekable();
    if options.separator.is_none() && rows.peek().is_some() && rows.take(ROWS).all(is_tuple) {
        let help =
            message!("write the rows without brackets; if those are parts of ids, name the {}", Separator);
        return Err(text.locate(Error::data("this row is a printed tuple or list").with_help(help)));
    }
    Ok(())
}

fn count_mentions(ends: &[Column], names: &[String]) -> usize {
    let in_column = |column: &Column| match column {
        Column::String(ids) => {
            ids.iter().filter(|id| names.iter().any(|name| name.as_bytes() == *id)).count()
        }
        _ => 0,
    };
    ends.iter().map(in_column).sum()
}

/// The first name in a batch of ends, which turns all ids into text, unless the file starts with a word.
fn stray_name(ends: &[Column], is_first_batch: bool) -> Option<&str> {
    let texts = ends.iter().filter_map(|it| if let Column::String(ids) = it { Some(ids) } else { None });
    let first_name =
        |ids| Strings::iter(ids).position(|id| plain_integer(id).is_none()).map(|row| (row, ids));
    let (row, ids) = texts.filter_map(first_name).min_by_key(|&(row, _)| row)?;
    (row > 0 || !is_first_batch || NumberStyle::any_reads(ids.bytes(0))).then(|| ids.text(row))
}

pub(super) fn write(listing: &Listing, writer: TextWriter, ending: Ending) -> Result<()> {
    let (mut writer, mut names) =
        (writer.of_ids().with_types(&listing.types(), &listing.values()), listing.names());
    listing.note_isolated()?;
    let guessed = EdgeColumns::choose(&ReadOptions::default(), Some(&names), names.len(), &|_| {
        Preview(vec!["1".into()])
    });
    if let Some(&at) = guessed.map(|it| it.roles()).unwrap_or_default().get(2).filter(|_| !listing.weighted) {
        let name = &names[at];
        listing.monitor.note(message!(
            "`{name}` is no weight here, and may be read back as one without {}",
            Columns = "source,target"
        ));
    }
    let mut direction = None;
    match ending {
        _ if listing.graph.info().directed => (),
        Ending::GraphalyticsEdges => {
            let note =
                message!("this format cannot say that the graph is undirected: read it with {}", Undirected);
            listing.monitor.note(note);
        }
        // Readers of tables know no comments, and Gephi knows this column. It needs at least one row.
        Ending::Csv | Ending::Tsv if listing.len() > 0 => {
            let is_taken = |name: &String| {
                if same_name(name, DIRECTION_COLUMN) { format!("{name}_2") } else { name.clone() }
            };
            names =
                distinct_names(&[], Vec::from_iter(names.iter().map(is_taken)).iter().map(String::as_str));
            names.push(DIRECTION_COLUMN.into());
            direction = Some(Value::from(UNDIRECTED));
        }
        _ => writer.text("# Undirected graph: each edge is listed once\n")?,
    }
    if ending != Ending::GraphalyticsEdges {
        writer.header(&names)?;
    }
    writer.rows(listing.parts(), |part| {
        let mut rows = listing.with_ids(part);
        rows.columns.extend(direction.as_ref().map(|word| Column::repeat(word, rows.rows)));
        rows
    })
}

pub(super) fn write_vertices(listing: &Listing, writer: TextWriter) -> Result<()> {
    let properties = &listing.graph.matrix().properties.vertices;
    let types =
        Vec::from_iter([listing.ids.ty()].into_iter().chain(properties.iter().map(|it| it.ty.clone())));
    let values = [Ok(listing.ids.ids())].into_iter().chain(properties.iter().map(|it| it.values.get()));
    let values: Vec<Column> = values.map(|column| column.cloned()).collect::<Result<_>>()?;
    let mut writer = writer.of_ids().with_types(&types, &values);
    // Without a header, a first name such as `id` would be taken for one.
    if types != [Type::Long] {
        writer.header(&listing.graph.vertex_names())?;
    }
    let rows = |ranks: Result<_>| listing.vertices_at(ranks?);
    writer.rows(listing.vertex_parts().map(rows), |rows| rows)
}
