//! Matrix Market coordinate files: entry (i, j) is an edge from i to j.

use super::Listing;
use super::numbered::{self, Declared, next_words, words};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::cast::concat;
use crate::formats::loader::{Loader, edges_of};
use crate::formats::text::{Layout, Text, TextWriter, lines};
use crate::message::message;
use crate::storage::graph::EdgeBatch;
use crate::storage::{Column, Type};

const BANNER: &[u8] = b"MatrixMarket";

#[derive(PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

pub(super) fn is_banner(line: &[u8]) -> bool {
    let word = line.strip_prefix(b"%").map(|rest| rest.strip_prefix(b"%").unwrap_or(rest));
    word.and_then(|word| word.get(..BANNER.len())).is_some_and(|word| word.eq_ignore_ascii_case(BANNER))
}

pub(in crate::formats) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let (weighted, symmetry) = header(&next_words(&mut text, b"")?).map_err(|error| text.locate(error))?;
    let refuse = |text: &Text, message: &str| Err(text.locate(Error::data(message)));
    let declared = match &size_line(&mut text, weighted)?[..] {
        [rows, columns, entries] if context.options.bipartite && symmetry == Symmetry::General => {
            let Ok(columns) = columns.parse() else {
                return refuse(&text, &format!("`{columns}` is not a count"));
            };
            let mut declared = Declared::read(&mut text, rows, entries)?;
            declared.columns = Some(columns);
            declared
        }
        [rows, columns, entries] if rows == columns => Declared::read(&mut text, rows, entries)?,
        [rows, columns, _] => {
            let message = format!("a graph's matrix is square, but this one is {rows} by {columns}");
            let help = message!("if its rows and columns are two kinds of vertex, use {}", Bipartite);
            return Err(text.locate(Error::data(message).with_help(help)));
        }
        _ => return refuse(&text, "this line should give the numbers of rows, columns and entries"),
    };
    let loader = Loader::new(context, symmetry == Symmetry::Symmetric, weighted)?;
    let layout = Layout::fixed(None, 2 + usize::from(weighted), b"%");
    let edges = if symmetry == Symmetry::Skew { with_negated_mirror } else { edges_of };
    declared.read_rows(text, &layout, loader, edges)
}

/// Whether the banner promises weights, and its symmetry.
fn header(banner: &[String]) -> Result<(bool, Symmetry)> {
    let message = match Vec::from_iter(banner.iter().map(String::as_str))[..] {
        [first, "matrix", "coordinate", field, symmetry] if is_banner(first.as_bytes()) => {
            let weighted = matches!(field, "real" | "double" | "integer" | "unsigned-integer");
            match symmetry {
                _ if !weighted && field != "pattern" => format!("{field} entries cannot be weights"),
                "general" => return Ok((weighted, Symmetry::General)),
                "symmetric" => return Ok((weighted, Symmetry::Symmetric)),
                "skew-symmetric" if weighted => return Ok((weighted, Symmetry::Skew)),
                _ => format!("a {field} {symmetry} matrix cannot be read as a graph"),
            }
        }
        [_, "matrix", "array", ..] => "this is a dense array; a graph needs a coordinate matrix".into(),
        _ => "the first line should be like `%%MatrixMarket matrix coordinate real general`".into(),
    };
    Err(Error::data(message))
}

/// The words of the line of sizes, which stays unread. Network Repository puts it in the last comment.
fn size_line(text: &mut Text, weighted: bool) -> Result<Vec<String>> {
    const TWO_LINES: usize = 1024;
    let is_count = |word: &String| word.parse::<u64>().is_ok();
    let is_size = |words: &[String]| words.len() == 3 && words[0] == words[1] && words.iter().all(is_count);
    // Entries often start at (1, 1), which is unlikely to be the size.
    let is_entry = |words: &[String]| {
        words.len() == 2 + usize::from(weighted)
            && is_count(&words[0])
            && (!is_size(words) || words[0] == "1")
    };
    while text.peek_line()?.is_some_and(|line| matches!(line.trim_ascii(), [] | [b'%', ..])) {
        let ahead = Vec::from_iter(lines(text.peek_bytes(TWO_LINES)?).take(2));
        if let [[b'%', comment @ ..], next] = ahead[..]
            && is_size(&words(comment))
            && is_entry(&words(next))
        {
            return Ok(words(comment));
        }
        text.skip_line();
    }
    next_words(text, b"%")
}

/// The entries of a skew-symmetric matrix, and the ones that they imply.
fn with_negated_mirror(columns: &[Column]) -> Result<EdgeBatch> {
    let negated = match &columns[2] {
        Column::Long(weights) => {
            weights.iter().map(|weight| weight.checked_neg()).collect::<Option<_>>().map(Column::Long)
        }
        Column::Double(weights) => Some(Column::Double(weights.iter().map(|weight| -weight).collect())),
        _ => None,
    };
    let negated = negated.ok_or_else(|| Error::data("an entry cannot be negated"))?;
    let mirror = [columns[1].clone(), columns[0].clone(), negated];
    let both = columns.iter().zip(mirror).map(|(column, mirror)| concat(&[column.clone(), mirror]));
    edges_of(&both.collect::<Result<Vec<_>>>()?)
}

pub(super) fn write(listing: &Listing, mut writer: TextWriter) -> Result<()> {
    let field = match listing.types().get(2) {
        None => "pattern",
        Some(Type::Long) => "integer",
        Some(_) => "real",
    };
    let (directed, vertices) = (listing.graph.info().directed, listing.ids.len());
    let symmetry = if directed { "general" } else { "symmetric" };
    writer.text(format!("%%MatrixMarket matrix coordinate {field} {symmetry}\n"))?;
    numbered::write_ids(listing, &mut writer, "%")?;
    writer.text(format!("{vertices} {vertices} {}\n", listing.len()))?;
    // A symmetric matrix is given by its lower triangle.
    numbered::write_rows(listing, &mut writer, |rows| rows.columns.swap(0, usize::from(!directed)))
}
