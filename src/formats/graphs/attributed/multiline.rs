//! networkx's multiline adjacency lists: `VERTEX DEGREE`, then `NEIGHBOUR {'weight': 2}` for each edge.

use super::draft::Draft;
use super::networkx::set_attributes;
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::direction::Direction;
use crate::formats::graphs::adjacency::Comments;
use crate::formats::loader::Loader;
use crate::formats::messages::CUT_SHORT;
use crate::formats::text::{Text, as_text, plain_integer};

pub(in crate::formats) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let options = context.options;
    let comments = Comments::after_banner(&mut text, options)?;
    let mut draft = Draft::new(&text, true, context);
    let separates =
        |byte: &u8| options.separator.map_or(byte.is_ascii_whitespace(), |given| given == char::from(*byte));
    // The vertex at hand, its line, and how many of its edges are yet to come.
    let (mut source, mut heading, mut awaited) = (Vec::new(), 0, 0);
    let mut read_line = |line: &[u8], number: u64| {
        if comments.include(line)? {
            return Ok(());
        }
        if awaited > 0 {
            awaited -= 1;
            let start = line.windows(2).position(|pair| separates(&pair[0]) && pair[1] == b'{');
            let (target, attributes) = line.split_at(start.unwrap_or(line.len()));
            set_attributes(as_text(attributes.get(1..).unwrap_or(b"{}"))?, number, &mut draft.edges)?;
            return draft.push([&source, target.trim_ascii()], Direction::Unstated, number);
        }
        let (vertex, degree) = line.split_at(line.iter().rposition(separates).unwrap_or(0));
        let degree = degree.get(1..).and_then(plain_integer).filter(|&degree| degree >= 0);
        (heading, awaited) =
            (number, degree.ok_or_else(|| Error::data("this line should be `VERTEX DEGREE`"))?);
        vertex.trim_ascii().clone_into(&mut source);
        draft.vertices.push(&source, number)
    };
    text.chunks(None).try_for_each(|chunk| chunk?.for_each_line(&mut read_line))?;
    if awaited > 0 {
        let error = Error::data("this line declares more edges than follow it");
        return Err(error.at_line(&text.name, heading).with_help(CUT_SHORT));
    }
    draft.finish(|draft| draft.vertices.as_written())
}
