//! DIMACS files: `p sp VERTICES ARCS`, then `a FROM TO LENGTH` for each arc, and their kin.

use super::Listing;
use super::numbered::{self, Declared, next_words};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::loader::{Loader, edges_of};
use crate::formats::text::{Layout, Text, TextWriter};
use crate::message::message;
use crate::storage::Column;

/// Shortest paths and flows have arcs, colourings and cliques `e FROM TO`, and PACE's problems `FROM TO`.
const PROBLEMS: [&str; 6] = ["sp", "max", "edge", "edges", "col", "tw"];
/// Lines `n` mark a flow's ends, or weigh a vertex.
const SKIPPED: &[u8] = b"cn";

pub(super) fn is_problem_line(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    matches!(line.split_whitespace().collect::<Vec<_>>()[..], ["p", problem, _, _] if PROBLEMS.contains(&problem))
}

pub(in crate::formats) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let words = next_words(&mut text, b"c")?;
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let (tag, vertices, edges) = match words[..] {
        ["p", "sp" | "max", vertices, edges] => (Some(b'a'), vertices, edges),
        ["p", "tw", vertices, edges] => (None, vertices, edges),
        ["p", problem, vertices, edges] if PROBLEMS.contains(&problem) => (Some(b'e'), vertices, edges),
        _ => {
            let help = message!("if this is not a DIMACS file, name its format with {}", Format);
            return Err(text.locate(Error::data("this line should be `p sp VERTICES ARCS`").with_help(help)));
        }
    };
    let declared = Declared::read(&mut text, vertices, edges)?;
    let directed = tag == Some(b'a');
    let weighted = directed || next_words(&mut text, SKIPPED)?.len() == 4;
    let layout = Layout::fixed(tag, 2 + usize::from(weighted), SKIPPED);
    declared.read_rows(text, &layout, Loader::new(context, !directed, weighted)?, edges_of)
}

pub(super) fn write(listing: &Listing, mut writer: TextWriter) -> Result<()> {
    if !listing.graph.matrix().facts.whole_weights {
        return Err(
            Error::data("DIMACS holds only weights that are integers").with_help("scale them, or write .mtx")
        );
    }
    numbered::write_ids(listing, &mut writer, "c")?;
    writer.text(format!("p sp {} {}\n", listing.ids.len(), listing.len()))?;
    numbered::write_rows(listing, &mut writer, |rows| {
        if !listing.weighted {
            rows.columns.push(Column::repeat(&1.into(), rows.rows));
        }
        rows.columns.insert(0, Column::repeat(&"a".into(), rows.rows));
    })
}
