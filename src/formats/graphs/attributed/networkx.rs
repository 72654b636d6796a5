//! Edge lists as networkx writes them: two ends, and then a Python dictionary, `a b {'weight': 3}`.

use super::draft::Draft;
use super::edges::Edges;
use super::properties::Form;
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::direction::{DIRECTION_COLUMN, Direction};
use crate::formats::loader::Loader;
use crate::formats::text::{Preamble, Text, as_text, unclear_comment};

/// Whether the first row is such an edge.
pub(in crate::formats::graphs) fn has_attributes(text: &mut Text) -> Result<bool> {
    let line = str::from_utf8(text.peek_line()?.unwrap_or_default());
    Ok(line.is_ok_and(|line| split_row(line.trim()).is_some()))
}

pub(in crate::formats::graphs) fn read(
    text: Text,
    preamble: &Preamble,
    context: ReadContext,
    undirected: bool,
) -> Result<Loader> {
    // Unless the user has said what starts a comment, one that could be an edge is refused.
    let skip = |comment: &[u8]| match context.options.comments.is_none() && parse(comment).is_ok() {
        true => Err(unclear_comment(comment)),
        false => Ok(()),
    };
    for (line, comment) in &preamble.comments {
        skip(comment.as_bytes()).map_err(|error| error.at_line(&text.name, *line))?;
    }
    let mut draft = Draft::new(&text, !undirected, context);
    draft.read_lines(text, |line, number, edges| {
        if preamble.comment_marks.contains(&line[0]) {
            return skip(line);
        }
        let (ends, dictionary) = parse(line)?;
        let direction = set_attributes(dictionary, number, edges)?;
        edges.open(ends.map(str::as_bytes), direction, number)
    })?;
    draft.finish(|draft| draft.vertices.as_written())
}

/// The ends, the separator, and the dictionary.
fn split_row(line: &str) -> Option<(&str, char, &str)> {
    let (before, dictionary) = line.split_at(line.find('{')?);
    let ends = before.strip_suffix([' ', '\t', ',', ';', '|'])?;
    let separator = char::from(before.as_bytes()[ends.len()]);
    let is_dictionary = dictionary == "{}" || dictionary.starts_with("{'") && dictionary.ends_with('}');
    is_dictionary.then_some((ends, separator, dictionary))
}

/// The two ends of a row, and its dictionary.
fn parse(line: &[u8]) -> Result<([&str; 2], &str)> {
    let (ends, separator, dictionary) = split_row(as_text(line)?)
        .ok_or_else(|| Error::data("this row should be like `a b {'weight': 3}`"))?;
    // The nodes of a grid are tuples, like `(0, 1)`.
    let mut ends = split_outside_brackets(ends, separator, "").filter(|end| !end.is_empty());
    let (Some(source), Some(target), None) = (ends.next(), ends.next(), ends.next()) else {
        let help = "a name that holds the separator needs another: write the file with `delimiter='\\t'`";
        return Err(Error::data("this row does not have two names before its attributes").with_help(help));
    };
    Ok(([source, target], dictionary))
}

/// Gives the next edge the items of a Python dictionary, and tells what its `type` says of its direction.
pub(super) fn set_attributes(dictionary: &str, line: u64, edges: &mut Edges) -> Result<Direction> {
    const QUOTES: &str = "'\"";
    let malformed = || Error::data("the attributes of an edge should be like `{'weight': 2}`");
    let inside =
        dictionary.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).ok_or_else(malformed)?;
    let mut direction = Direction::Unstated;
    for item in split_outside_brackets(inside, ',', QUOTES).filter(|item| !item.is_empty()) {
        let key = split_outside_brackets(item, ':', QUOTES).next().unwrap_or_default();
        let value = item[key.len()..].trim_start().strip_prefix(':').ok_or_else(malformed)?;
        let form = match value.trim() {
            "None" => Form::Null,
            text if text.starts_with(['\'', '"']) || text.starts_with("np.str_") => Form::Quoted,
            _ => Form::Bare,
        };
        let [key, value] = [key, value.trim()].map(|text| unwrapped(text).as_bytes());
        if key.eq_ignore_ascii_case(DIRECTION_COLUMN.as_bytes()) {
            direction = Direction::of_word(value);
        }
        if direction == Direction::Unstated || !key.eq_ignore_ascii_case(DIRECTION_COLUMN.as_bytes()) {
            edges.set(key, value, form, line)?;
        }
    }
    Ok(direction)
}

/// Splits at each `separator` that is outside brackets, and outside strings in one of the `quotes`.
fn split_outside_brackets<'a>(
    text: &'a str,
    separator: char,
    quotes: &'static str,
) -> impl Iterator<Item = &'a str> {
    let (mut depth, mut quote, mut escaped) = (0_u64, None, false);
    let splits = move |letter: char| {
        match (letter, quote) {
            _ if escaped => escaped = false,
            ('\\', Some(_)) => escaped = true,
            (_, Some(opening)) => quote = quote.filter(|_| letter != opening),
            ('\'' | '"', None) if quotes.contains(letter) => quote = Some(letter),
            ('(' | '[' | '{', None) => depth += 1,
            (')' | ']' | '}', None) => depth = depth.saturating_sub(1),
            _ => return letter == separator && depth == 0,
        }
        false
    };
    text.split_terminator(splits).map(str::trim)
}

/// A value without its quotes, or without the type around it in `np.float64(2.5)`.
fn unwrapped(value: &str) -> &str {
    let value = value
        .strip_prefix("np.")
        .and_then(|it| it.strip_suffix(')')?.split_once('('))
        .map_or(value, |(_, it)| it);
    ['\'', '"'].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
