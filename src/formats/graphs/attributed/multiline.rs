//! networkx's multiline adjacency lists: `VERTEX DEGREE`, then `NEIGHBOUR {'weight': 2}` for each edge.

use std::sync::Arc;

use super::draft::Draft;
use super::edges::Direction;
use super::vertices::Vertices;
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::graphs::adjacency::Comments;
use crate::formats::graphs::networkx::attributes_of;
use crate::formats::loader::Loader;
use crate::formats::text::{Text, lines, plain_integer};
use crate::storage::Workspace;

pub(in crate::formats) fn read(
    mut text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let comments = Comments::after_banner(&mut text, options)?;
    let mut draft = Draft::new(&text, true, options, &workspace);
    let mut vertices = Vertices::new(&text, workspace);
    let separates =
        |byte: &u8| options.separator.map_or(byte.is_ascii_whitespace(), |given| given == char::from(*byte));
    // The vertex at hand, its line, and how many of its edges are yet to come.
    let (mut source, mut heading, mut awaited) = (Vec::new(), 0, 0);
    let mut read_line = |line: &[u8], number: u64| {
        if line.is_empty() || comments.include(line)? {
            return Ok(());
        }
        if awaited > 0 {
            awaited -= 1;
            let start = line.windows(2).position(|pair| separates(&pair[0]) && pair[1] == b'{');
            let (target, attributes) = line.split_at(start.unwrap_or(line.len()));
            for (key, value) in items(attributes.get(1..).unwrap_or(b"{}"))? {
                draft.set(key.as_bytes(), value.as_bytes(), number)?;
            }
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
            read_line(line, number).map_err(|error| error.at_line(&name, number))?;
        }
    }
    if awaited > 0 {
        let error = Error::data("this line declares more edges than follow it");
        return Err(error.at_line(&name, heading).with_help("is the file cut short?"));
    }
    draft.finish(&vertices.finish().as_written()?)
}

fn items(dictionary: &[u8]) -> Result<Vec<(&str, &str)>> {
    let inside = str::from_utf8(dictionary).ok().and_then(|text| text.strip_prefix('{')?.strip_suffix('}'));
    inside
        .and_then(attributes_of)
        .ok_or_else(|| Error::data("the attributes of an edge should be like `{'weight': 2}`"))
}
