//! GML. Its ids are small integers, so a vertex has its position for an `id`, and its own id for a `label`.

use super::attribute::{Attribute, Owner};
use super::cell::{Cell, Digits};
use super::rows::Item;
use super::{Heading, Syntax, push};
use crate::error::Result;

pub(super) struct Gml;

impl Syntax for Gml {
    const NAME: &str = "GML";
    const AFTER_EDGES: &str = "]\n";

    fn is_reserved(attribute: &Attribute, owner: Owner, is_multigraph: bool) -> bool {
        match (&*attribute.name, owner) {
            ("id" | "label", Owner::Vertex) | ("source" | "target" | "directed", Owner::Edge) => true,
            ("key", Owner::Edge) => is_multigraph,
            _ => false,
        }
    }

    /// A key is a letter, and then letters, digits and underscores.
    fn legal_name(name: &str) -> String {
        let start = (!name.starts_with(|first: char| first.is_ascii_alphabetic())).then_some('x');
        let letters = name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
        start.into_iter().chain(letters).collect()
    }

    fn heading(text: &mut String, heading: &Heading) -> Result<()> {
        text.push_str("Creator \"graphq\"\ngraph [\n ");
        pair(text, "directed", &Cell::Bool(heading.is_directed));
        if heading.is_multigraph {
            text.push_str("\n  multigraph 1");
        }
        text.push('\n');
        Ok(())
    }

    fn vertex(text: &mut String, vertex: Item) -> Result<()> {
        text.push_str("  node [");
        pair(text, "id", &vertex.position(0));
        pair(text, "label", &Cell::Text(&vertex.id(0).spelled(&mut Digits::default())));
        close(text, vertex)
    }

    fn edge(text: &mut String, edge: Item, _: &Heading) -> Result<()> {
        text.push_str("  edge [");
        pair(text, "source", &edge.position(0));
        pair(text, "target", &edge.position(1));
        close(text, edge)
    }
}

fn close(text: &mut String, item: Item) -> Result<()> {
    item.attributes().for_each(|(attribute, value)| pair(text, &attribute.name, &value));
    text.push_str(" ]\n");
    Ok(())
}

fn pair(text: &mut String, key: &str, value: &Cell) {
    push(text, [" ", key, " "]);
    let mut digits = Digits::default();
    let spelled = value.spelled(&mut digits);
    match (value, value.non_finite()) {
        (Cell::Bool(is_true), _) => text.push(if *is_true { '1' } else { '0' }),
        (Cell::Text(_) | Cell::List(_), _) => string(text, &spelled),
        (_, Some(f64::INFINITY)) => text.push_str("+INF"),
        (_, Some(f64::NEG_INFINITY)) => text.push_str("-INF"),
        (_, Some(_)) => text.push_str("NAN"),
        // A real number must have a point.
        _ => match spelled.split_once('e') {
            Some((whole, exponent)) if !whole.contains('.') => push(text, [whole, ".0e", exponent]),
            _ => text.push_str(&spelled),
        },
    }
}

/// The file is printable ASCII, with character references for the rest.
fn string(text: &mut String, value: &str) {
    text.push('"');
    for letter in value.chars() {
        match letter {
            '"' => text.push_str("&quot;"),
            '&' => text.push_str("&amp;"),
            ' '..='~' => text.push(letter),
            _ => push(text, ["&#", itoa::Buffer::new().format(u32::from(letter)), ";"]),
        }
    }
    text.push('"');
}
