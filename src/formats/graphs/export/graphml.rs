//! GraphML.

use super::attribute::{Attribute, Owner};
use super::cell::Cell;
use super::rows::Item;
use super::{Heading, Syntax, push, xml};
use crate::error::Result;

pub(super) struct Graphml;

impl Syntax for Graphml {
    const NAME: &str = "GraphML";
    const AFTER_EDGES: &str = "  </graph>\n</graphml>\n";

    /// networkx keeps one of the parallel edges that have the same `key`.
    fn is_reserved(attribute: &Attribute, owner: Owner, is_multigraph: bool) -> bool {
        is_multigraph && owner == Owner::Edge && attribute.name == "key"
    }

    fn heading(text: &mut String, heading: &Heading) -> Result<()> {
        push(text, [xml::DECLARATION, "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n"]);
        for (owner, attributes) in [("node", &heading.vertex_attributes), ("edge", &heading.edge_attributes)]
        {
            for Attribute { name, ty, number, .. } in attributes {
                push(text, ["  <key id=\"", &owner[..1], number, "\" for=\"", owner, "\""]);
                xml::attribute(text, "attr.name", &Cell::Text(name))?;
                xml::attribute(text, "attr.type", &xml::type_name(ty, "int"))?;
                text.push_str("/>\n");
            }
        }
        push(text, ["  <graph id=\"graphq\" edgedefault=\"", xml::direction(heading.is_directed), "\">\n"]);
        Ok(())
    }

    fn vertex(text: &mut String, vertex: Item) -> Result<()> {
        text.push_str("    <node");
        xml::attribute(text, "id", &vertex.id(0))?;
        close(text, "node", vertex)
    }

    fn edge(text: &mut String, edge: Item, _: &Heading) -> Result<()> {
        text.push_str("    <edge");
        xml::attribute(text, "source", &edge.id(0))?;
        xml::attribute(text, "target", &edge.id(1))?;
        close(text, "edge", edge)
    }
}

/// Ends an open tag, with the item's data inside it.
fn close(text: &mut String, tag: &str, item: Item) -> Result<()> {
    let mut attributes = item.attributes().peekable();
    if attributes.peek().is_none() {
        text.push_str("/>\n");
        return Ok(());
    }
    text.push('>');
    for (attribute, value) in attributes {
        push(text, ["<data key=\"", &tag[..1], &attribute.number, "\">"]);
        xml::content(text, &value).map_err(|error| error.in_column(&attribute.name))?;
        text.push_str("</data>");
    }
    push(text, ["</", tag, ">\n"]);
    Ok(())
}
