//! JSON: a document of vertices and edges, or only edges, in an array or one after another.

mod parser;
mod record;
mod table;
mod template;
mod values;

use serde::de::IgnoredAny;

use self::parser::Parser;
use self::record::{Ends, Record, malformed};
pub(in crate::formats) use self::table::JsonTable;
use self::template::Template;
use self::values::Values;
use super::cursor::Cursor;
use super::draft::Draft;
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::columns::Wanted;
use crate::formats::loader::Loader;
use crate::formats::text::{Text, as_text, lines};

/// The keys that show an object to be a whole graph.
const GRAPH_KEYS: [&str; 6] = ["nodes", "links", "edges", "elements", "graph", "graphs"];

/// Whether this is JSON, and not rows of text that start with a list or an id in braces.
pub(in crate::formats::graphs) fn starts(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next(), marks.next()) {
        (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{')) => true,
        (Some(b'['), Some(b'[')) => {
            serde_json::from_slice::<IgnoredAny>(head).map_or_else(|error| error.is_eof(), |_| true)
        }
        _ => false,
    }
}

enum Framing {
    Document,
    Array,
    /// Edges one after another.
    Sequence,
    /// The same with one to a line, so that chunks parse on their own.
    Lines,
}

/// `takes_any_keys` says that an object alone may be a row, whatever its keys are.
fn framing_of(head: &[u8], takes_any_keys: bool) -> Framing {
    let head = head.trim_ascii_start();
    let Ok(Some((first, len))) = Record::first(head) else {
        return if head.starts_with(b"[") { Framing::Array } else { Framing::Document };
    };
    let (spelled, rest) = head.split_at(len);
    let is_alone = rest.trim_ascii().is_empty();
    let holds_graph =
        GRAPH_KEYS.iter().any(|key| first.get(key).is_some_and(|value| value.starts_with(['[', '{'])));
    let is_edge = takes_any_keys || Wanted::Edges.is_named_by(&first.keys());
    let is_document = if is_edge { holds_graph && is_alone } else { holds_graph || is_alone };
    match spelled[0] {
        b'[' if is_alone => Framing::Array,
        b'{' if is_document => Framing::Document,
        _ if lines(head).next().is_some_and(|line| line.trim_ascii() == spelled) => Framing::Lines,
        _ => Framing::Sequence,
    }
}

pub(in crate::formats) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let framing = framing_of(text.head()?, context.options.columns.is_some());
    let mut parser = Parser::new(Draft::new(&text, true, context));
    if matches!(framing, Framing::Lines) {
        read_lines(text, &mut parser.draft)?;
        return parser.finish();
    }
    Values(Cursor::new(text)).whole(|values| match framing {
        Framing::Document => parser.document(values),
        Framing::Array => parser.elements(values),
        Framing::Sequence | Framing::Lines => values.sequence(|values| {
            values.record(|record, line, rest| parser.add_edge(&record.unwrapped()?, line, rest))
        }),
    })?;
    parser.finish()
}

fn read_lines(mut text: Text, draft: &mut Draft) -> Result<()> {
    fn record(line: &[u8]) -> Result<Record<'_>> {
        serde_json::from_str::<Record>(as_text(line)?).map_err(|error| malformed(&error))?.unwrapped()
    }
    text.skip_comments(b"")?;
    let head = text.peek_chunk()?;
    let first = head.text.trim_ascii_start();
    let ends = Ends::choose(first, false, draft).map_err(|error| text.locate(error))?;
    let template = Template::of(first, &ends);
    draft.read_lines(text, |line, number, edges| {
        match template.as_ref().map_or(Ok(None), |template| template.open_edge(line, number, edges))? {
            Some(len) if len < line.len() => Err(Error::data("this line goes on after its edge")),
            Some(_) => Ok(()),
            None => ends.open_edge(&record(line)?, number, edges),
        }
    })
}
