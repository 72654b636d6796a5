//! networkx's multiline adjacency lists: `VERTEX DEGREE`, then `NEIGHBOUR {'weight': 2}` for each edge.

use std::sync::Arc;

use super::draft::Draft;
use super::edges::Direction;
use super::vertices::Vertices;
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::graphs::adjacency::skip_banner;
use crate::formats::loader::Loader;
use crate::formats::text::{Text, lines, plain_integer};
use crate::storage::Workspace;

pub(in crate::formats) fn read(
    mut text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let has_comments = !skip_banner(&mut text)?;
    let mut draft = Draft::new(&text, true, options, &workspace);
    let mut vertices = Vertices::new(&text, workspace);
    let separates =
        |byte: &u8| options.separator.map_or(byte.is_ascii_whitespace(), |given| given == char::from(*byte));
    // The vertex at hand, its line, and how many of its edges are yet to come.
    let (mut source, mut heading, mut awaited) = (Vec::new(), 0, 0);
    let mut read_line = |line: &[u8], number: u64| {
        if awaited > 0 {
            awaited -= 1;
            let start = line.windows(2).position(|pair| separates(&pair[0]) && pair[1] == b'{');
            let (target, attributes) = line.split_at(start.unwrap_or(line.len()));
            for_each_item(attributes.get(1..).unwrap_or(b"{}"), |key, value| draft.set(key, value, number))?;
            return draft.push(&source, target.trim_ascii(), Direction::Default, number);
        }
        let (vertex, degree) = line.split_at(line.iter().rposition(separates).unwrap_or(0));
        let degree = degree.get(1..).and_then(plain_integer).filter(|&degree| degree >= 0);
        (heading, awaited) =
            (number, degree.ok_or_else(|| Error::data("this line should be `VERTEX DEGREE`"))?);
        vertex.trim_ascii().clone_into(&mut source);
        vertices.push(&source, number)
    };
    let (name, mut number) = (text.name.clone(), text.line() - 1);
    for chunk in text.chunks(None) {
        for line in lines(&chunk?.text).map(<[u8]>::trim_ascii) {
            number += 1;
            if !(line.is_empty() || has_comments && line.starts_with(b"# ")) {
                read_line(line, number).map_err(|error| error.at_line(&name, number))?;
            }
        }
    }
    if awaited > 0 {
        let error = Error::data("this line declares more edges than follow it");
        return Err(error.at_line(&name, heading).with_help("is the file cut short?"));
    }
    draft.finish(&vertices.finish().as_written()?)
}

/// Visits the keys and values of a dictionary as Python prints it.
fn for_each_item(text: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
    let malformed = || Error::data("the attributes of an edge should be like `{'weight': 2}`");
    let inside = text.strip_prefix(b"{").and_then(|rest| rest.strip_suffix(b"}")).ok_or_else(malformed)?;
    let (mut depth, mut quote, mut is_escaped) = (0i64, None, false);
    let splits = |&byte: &u8| {
        match (byte, quote) {
            _ if is_escaped => is_escaped = false,
            (b'\\', _) => is_escaped = true,
            (_, Some(open)) => quote = quote.filter(|_| byte != open),
            (b'\'' | b'"', _) => quote = Some(byte),
            (b'(' | b'[' | b'{', _) => depth += 1,
            (b')' | b']' | b'}', _) => depth -= 1,
            _ => return matches!(byte, b',' | b':') && depth == 0,
        }
        false
    };
    let mut pieces = inside.split(splits).map(<[u8]>::trim_ascii).filter(|piece| !piece.is_empty());
    while let Some(key) = pieces.next() {
        visit(bare(key), bare(pieces.next().ok_or_else(malformed)?))?;
    }
    Ok(())
}

/// A value without its quotes, or the `np.float64(...)` that NumPy prints around it.
fn bare(value: &[u8]) -> &[u8] {
    match value {
        [b'\'' | b'"', inside @ .., _] => inside,
        [b'n', b'p', b'.', call @ .., b')'] => call.rsplit(|&byte| byte == b'(').next().unwrap_or(value),
        _ => value,
    }
}
