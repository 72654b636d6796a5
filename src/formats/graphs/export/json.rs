//! Node-link data, as networkx has it.

use super::attribute::{Attribute, Owner};
use super::cell::{Cell, Cells, Digits};
use super::rows::Item;
use super::{Heading, Syntax, push};
use crate::error::Result;
use crate::storage::{Column, Value};

pub(super) struct NodeLink;

impl Syntax for NodeLink {
    const NAME: &str = "node-link JSON";
    const SEPARATOR: &str = ",";
    const AFTER_VERTICES: &str = "\n], \"edges\": [";
    const AFTER_EDGES: &str = "\n]}\n";

    fn is_reserved(attribute: &Attribute, owner: Owner, is_multigraph: bool) -> bool {
        match (&*attribute.name, owner) {
            ("id", Owner::Vertex) | ("source" | "target", Owner::Edge) => true,
            ("key", Owner::Edge) => is_multigraph,
            _ => false,
        }
    }

    fn heading(text: &mut String, heading: &Heading) -> Result<()> {
        text.push_str("{\"directed\": ");
        value(text, &Cell::Bool(heading.is_directed));
        member(text, "multigraph", &Cell::Bool(heading.is_multigraph));
        text.push_str(", \"graph\": {}, \"nodes\": [");
        Ok(())
    }

    fn vertex(text: &mut String, vertex: Item) -> Result<()> {
        text.push_str("\n  {\"id\": ");
        value(text, &vertex.id(0));
        close(text, vertex)
    }

    fn edge(text: &mut String, edge: Item, _: &Heading) -> Result<()> {
        text.push_str("\n  {\"source\": ");
        value(text, &edge.id(0));
        member(text, "target", &edge.id(1));
        close(text, edge)
    }
}

fn close(text: &mut String, item: Item) -> Result<()> {
    item.attributes().for_each(|(attribute, value)| member(text, &attribute.name, &value));
    text.push('}');
    Ok(())
}

fn member(text: &mut String, name: &str, cell: &Cell) {
    text.push_str(", ");
    string(text, name);
    text.push_str(": ");
    value(text, cell);
}

fn value(text: &mut String, cell: &Cell) {
    match (cell, cell.non_finite()) {
        (Cell::Text(letters), _) => string(text, letters),
        (Cell::List(Value::List(ty, items)), _) => {
            let cells = Cells::new(&Column::from_values(ty, items.iter()), ty.required(), ty.is_optional());
            text.push('[');
            for at in 0..items.len() {
                text.push_str(if at > 0 { ", " } else { "" });
                match cells.get(at) {
                    Some(item) => value(text, &item),
                    None => text.push_str("null"),
                }
            }
            text.push(']');
        }
        // JSON has no word for infinity, but readers round these to it.
        (_, Some(f64::INFINITY)) => text.push_str("1e999"),
        (_, Some(f64::NEG_INFINITY)) => text.push_str("-1e999"),
        (_, Some(_)) => text.push_str("null"),
        _ => text.push_str(&cell.spelled(&mut Digits::default())),
    }
}

fn string(text: &mut String, value: &str) {
    if value.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        text.push_str(&serde_json::Value::from(value).to_string());
    } else {
        push(text, ["\"", value, "\""]);
    }
}
