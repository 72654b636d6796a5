//! What GraphML and GEXF share.

use super::cannot_hold;
use super::cell::{Cell, Digits};
use crate::error::Result;
use crate::storage::Type;

pub(super) const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// Adds ` name="value"`.
pub(super) fn attribute(text: &mut String, name: &str, value: &Cell) -> Result<()> {
    super::push(text, [" ", name, "=\""]);
    content(text, value)?;
    text.push('"');
    Ok(())
}

/// Adds a value, for use between tags or quotes. A reader would change bare tabs and line ends.
pub(super) fn content(text: &mut String, value: &Cell) -> Result<()> {
    let mut digits = Digits::default();
    let spelled = value.spelled(&mut digits);
    if !value.is_text() {
        text.push_str(&spelled);
        return Ok(());
    }
    for letter in spelled.chars() {
        match letter {
            '&' => text.push_str("&amp;"),
            '<' => text.push_str("&lt;"),
            '>' => text.push_str("&gt;"),
            '"' => text.push_str("&quot;"),
            '\t' => text.push_str("&#9;"),
            '\n' => text.push_str("&#10;"),
            '\r' => text.push_str("&#13;"),
            ..' ' | '\u{fffe}' | '\u{ffff}' => return Err(cannot_hold("XML", letter)),
            _ => text.push(letter),
        }
    }
    Ok(())
}

/// The type that both formats declare for values of `ty`, given their word for an `int`.
pub(super) fn type_name(ty: &Type, int: &'static str) -> Cell<'static> {
    Cell::Text(match ty {
        Type::Bool => "boolean",
        Type::Int => int,
        Type::Long => "long",
        Type::Float => "float",
        Type::Double | Type::Decimal(_) => "double",
        _ => "string",
    })
}

pub(super) fn direction(is_directed: bool) -> &'static str {
    if is_directed { "directed" } else { "undirected" }
}
