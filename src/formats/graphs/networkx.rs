//! Edge lists as networkx writes them: two ends, and then a Python dictionary, `a b {'weight': 3}`.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::columns::{EdgeColumns, Preview};
use crate::formats::loader::{Loader, edges_of};
use crate::formats::text::{Cells, Chunk, Kind, Preamble, Spelling, Text, line_after, unclear_comment};
use crate::message::message;
use crate::storage::Workspace;

/// An attribute that is the weight wherever it first appears.
const WEIGHT: &str = "weight";

struct Edge<'a> {
    ends: [&'a str; 2],
    /// Keys, and values as Python prints them.
    attributes: Vec<(&'a str, &'a str)>,
}

/// Whether the first row is such an edge.
pub(super) fn has_attributes(text: &mut Text) -> Result<bool> {
    let line = str::from_utf8(text.peek_line()?.unwrap_or_default());
    Ok(line.is_ok_and(|line| split_row(line.trim()).is_some()))
}

/// The keys of the first rows are columns, and are chosen as a header's are. An edge without a weight weighs 1.
pub(super) fn read(
    mut text: Text,
    preamble: &Preamble,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
    undirected: bool,
) -> Result<Loader> {
    const MOST_KEYS: usize = 1000;
    for (line, comment) in preamble.comments.iter().filter(|_| options.comments.is_none()) {
        if Edge::parse(comment).is_ok() {
            return Err(unclear_comment(comment.as_bytes()).at_line(&text.name, *line));
        }
    }
    let marks = (preamble.comment_marks, options.comments.is_some());
    let (head, mut first) = (text.peek_chunk()?, Vec::new());
    let mut header = Vec::from(["source", "target"].map(String::from));
    for_each_edge(&head, marks, |edge| {
        first.push(edge);
        Ok(())
    })?;
    let asked = options.columns.iter().flatten().map(String::as_str).filter(|&name| name == WEIGHT);
    for key in first.iter().flat_map(|edge| &edge.attributes).map(|&(key, _)| key).chain(asked) {
        if header.len() < MOST_KEYS && !header.iter().any(|known| known == key) {
            header.push(key.into());
        }
    }
    let values = |at: usize| {
        first
            .iter()
            .filter_map(|edge| edge.field(at, &header))
            .take(Preview::ROWS)
            .map(String::from)
            .collect()
    };
    let chosen = EdgeColumns::choose(options, Some(&header), header.len(), &|at| Preview(values(at)))?;
    chosen.describe(options, Some(&header), header.len()).inspect(|choice| text.note(choice));

    let (positions, kinds) = (chosen.positions(), chosen.kinds(&[Kind::Id, Kind::Id]));
    let expects_no_weight = options.columns.is_none() && chosen.roles().len() == 2;
    let parse = |chunk: Chunk| {
        let mut columns: Vec<Cells> = kinds.iter().map(Cells::new).collect();
        for_each_edge(&chunk, marks, |edge| {
            if expects_no_weight && edge.attributes.iter().any(|&(key, _)| key == WEIGHT) {
                return Err(Error::data("this edge has a weight, and the first ones have none")
                    .with_help(message!("use {}", Columns = "source,target,weight")));
            }
            for ((cells, &at), kind) in columns.iter_mut().zip(&positions).zip(&kinds) {
                let absent = if *kind == Kind::Weight { "1" } else { "" };
                let field = edge.field(at, &header).unwrap_or(absent);
                cells
                    .push(field.as_bytes(), Spelling::PLAIN)
                    .map_err(|error| error.in_column(&header[at]))?;
            }
            Ok(())
        })?;
        edges_of(&chosen.edges(columns.into_iter().map(Cells::finish).collect())?)
    };
    let mut loader = chosen.loader(workspace, options, undirected)?;
    loader.add_edges(text.chunks(None), parse)?;
    Ok(loader)
}

/// A line that starts with one of the `marks` is skipped, if the user gave them or it is no edge.
fn for_each_edge<'a>(
    chunk: &'a Chunk,
    (marks, are_given): (&[u8], bool),
    mut visit: impl FnMut(Edge<'a>) -> Result<()>,
) -> Result<()> {
    let mut at = 0;
    while at < chunk.text.len() {
        let end = line_after(&chunk.text, at);
        let line = chunk.text[at..end].trim_ascii();
        let edge = || {
            str::from_utf8(line).map_err(|_| Error::data("this line is not UTF-8 text")).and_then(Edge::parse)
        };
        let outcome = match line.first() {
            None => Ok(()),
            Some(first) if marks.contains(first) && (are_given || edge().is_err()) => Ok(()),
            Some(first) if marks.contains(first) => Err(unclear_comment(line)),
            Some(_) => edge().and_then(&mut visit),
        };
        outcome.map_err(|error| chunk.locate(error, at))?;
        at = end;
    }
    Ok(())
}

/// The ends, the separator, and what is inside the braces.
fn split_row(line: &str) -> Option<(&str, char, &str)> {
    let (before, inside) = line.strip_suffix('}')?.split_once('{')?;
    let ends = before.strip_suffix([' ', '\t', ',', ';', '|'])?;
    let separator = char::from(before.as_bytes()[ends.len()]);
    (inside.is_empty() || inside.starts_with('\'')).then_some((ends, separator, inside))
}

impl<'a> Edge<'a> {
    fn parse(line: &'a str) -> Result<Self> {
        let malformed = || Error::data("this row should be like `a b {'weight': 3}`");
        let (ends, separator, inside) = split_row(line).ok_or_else(malformed)?;
        // The nodes of a grid are tuples, like `(0, 1)`.
        let mut ends = split_outside_brackets(ends, separator, false).filter(|end| !end.is_empty());
        let (Some(source), Some(target), None) = (ends.next(), ends.next(), ends.next()) else {
            let help = "a name that holds the separator needs another: write the file with `delimiter='\\t'`";
            return Err(Error::data("this row does not have two names before its attributes").with_help(help));
        };
        Ok(Self { ends: [source, target], attributes: attributes_of(inside).ok_or_else(malformed)? })
    }

    fn field(&self, at: usize, header: &[String]) -> Option<&'a str> {
        let attribute =
            || self.attributes.iter().find(|(key, _)| *key == header[at]).map(|&(_, value)| value);
        self.ends.get(at).copied().or_else(attribute)
    }
}

/// The keys and values between the braces of a dictionary.
pub(super) fn attributes_of<'a>(inside: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let attribute = |item: &'a str| {
        let key = split_outside_brackets(item, ':', true).next()?;
        Some((unwrapped(key), unwrapped(item[key.len()..].trim_start().strip_prefix(':')?.trim())))
    };
    let items = split_outside_brackets(inside, ',', true).filter(|item| !item.is_empty());
    items.map(attribute).collect()
}

/// Splits at each `separator` that is outside brackets and, if there are `strings`, outside those.
fn split_outside_brackets(text: &str, separator: char, strings: bool) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote, mut escaped) = (0_u64, None, false);
    let splits = move |letter: char| {
        match (letter, quote) {
            _ if escaped => escaped = false,
            ('\\', Some(_)) => escaped = true,
            (_, Some(opening)) => quote = quote.filter(|_| letter != opening),
            ('\'' | '"', None) if strings => quote = Some(letter),
            ('(' | '[' | '{', None) => depth += 1,
            (')' | ']' | '}', None) => depth = depth.saturating_sub(1),
            _ => return letter == separator && depth == 0,
        }
        false
    };
    text.split(splits).map(str::trim)
}

/// A value without its quotes, or without the type around it in `np.float64(2.5)`.
fn unwrapped(value: &str) -> &str {
    let value = value
        .strip_prefix("np.")
        .and_then(|it| it.strip_suffix(')')?.split_once('('))
        .map_or(value, |(_, it)| it);
    ['\'', '"'].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
