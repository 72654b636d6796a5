//! Graphviz's DOT language.

use super::attribute::{Attribute, Owner};
use super::cell::{Cell, Digits};
use super::rows::Item;
use super::{Heading, Syntax, cannot_hold, push};
use crate::error::Result;

const KEYWORDS: [&str; 6] = ["node", "edge", "graph", "digraph", "subgraph", "strict"];

pub(super) struct Dot;

impl Syntax for Dot {
    const NAME: &str = "DOT";
    const AFTER_EDGES: &str = "}\n";

    /// Graphviz takes parallel edges with the same `key` for one.
    fn is_reserved(attribute: &Attribute, owner: Owner, _: bool) -> bool {
        owner == Owner::Edge && attribute.name == "key"
    }

    fn heading(text: &mut String, heading: &Heading) -> Result<()> {
        let keyword = if heading.is_directed { "digraph" } else { "graph" };
        push(text, ["/* Created by graphq */\n", keyword, " {\n"]);
        Ok(())
    }

    fn vertex(text: &mut String, vertex: Item) -> Result<()> {
        text.push_str("  ");
        id(text, &vertex.id(0))?;
        close(text, vertex)
    }

    fn edge(text: &mut String, edge: Item, heading: &Heading) -> Result<()> {
        text.push_str("  ");
        id(text, &edge.id(0))?;
        text.push_str(if heading.is_directed { " -> " } else { " -- " });
        id(text, &edge.id(1))?;
        close(text, edge)
    }
}

fn close(text: &mut String, item: Item) -> Result<()> {
    let mut is_open = false;
    for (Attribute { name, .. }, cell) in item.attributes() {
        text.push_str(if std::mem::replace(&mut is_open, true) { ", " } else { " [" });
        string(text, name)?;
        text.push('=');
        value(text, &cell).map_err(|error| error.in_column(name))?;
    }
    text.push_str(if is_open { "];\n" } else { ";\n" });
    Ok(())
}

/// pydot takes a bare minus sign only in an attribute.
fn id(text: &mut String, id: &Cell) -> Result<()> {
    match id {
        Cell::Integer(..0) => string(text, &id.spelled(&mut Digits::default())),
        _ => value(text, id),
    }
}

fn value(text: &mut String, value: &Cell) -> Result<()> {
    let mut digits = Digits::default();
    let spelled = value.spelled(&mut digits);
    match value {
        _ if value.is_text() || value.non_finite().is_some() => return string(text, &spelled),
        // A numeral has no exponent.
        Cell::Float(number) if spelled.contains('e') => text.push_str(&positional(number)),
        Cell::Double(number) if spelled.contains('e') => text.push_str(&positional(number)),
        _ => text.push_str(&spelled),
    }
    Ok(())
}

fn positional(number: impl ToString) -> String {
    let digits = number.to_string();
    if digits.contains('.') { digits } else { digits + ".0" }
}

/// Anything but a plain word is in quotes, so no text becomes a number or an HTML label. A backslash is
/// doubled, or Graphviz would draw `\N` as a name and take `\"` at the end for an escaped quote.
fn string(text: &mut String, value: &str) -> Result<()> {
    let is_word = value.starts_with(|first: char| first.is_ascii_alphabetic())
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !KEYWORDS.iter().chain(&["true", "false"]).any(|word| word.eq_ignore_ascii_case(value));
    if is_word {
        text.push_str(value);
        return Ok(());
    }
    text.push('"');
    for letter in value.chars() {
        match letter {
            '\0' => return Err(cannot_hold(Dot::NAME, letter)),
            '"' | '\\' => text.extend(['\\', letter]),
            _ => text.push(letter),
        }
    }
    text.push('"');
    Ok(())
}
