//! Gephi's GEXF, in version 1.3.

use super::attribute::{Attribute, Owner};
use super::cell::Cell;
use super::rows::Item;
use super::{Heading, Syntax, push, xml};
use crate::error::Result;
use crate::storage::Type;

pub(super) struct Gexf;

impl Syntax for Gexf {
    const NAME: &str = "GEXF";
    const AFTER_VERTICES: &str = "    </nodes>\n    <edges>\n";
    const AFTER_EDGES: &str = "    </edges>\n  </graph>\n</gexf>\n";

    /// networkx passes an edge's attributes as keywords, beside its own `key`.
    fn is_reserved(attribute: &Attribute, owner: Owner, _: bool) -> bool {
        match (&*attribute.name, owner) {
            ("label", Owner::Vertex) | ("weight", Owner::Edge) => !is_built_in(attribute, owner),
            ("key", Owner::Edge) => true,
            _ => false,
        }
    }

    fn heading(text: &mut String, heading: &Heading) -> Result<()> {
        push(text, [xml::DECLARATION, "<gexf xmlns=\"http://gexf.net/1.3\" version=\"1.3\">\n"]);
        text.push_str("  <meta><creator>graphq</creator></meta>\n");
        push(text, ["  <graph defaultedgetype=\"", xml::direction(heading.is_directed), "\">\n"]);
        declare(text, Owner::Vertex, &heading.vertex_attributes)?;
        declare(text, Owner::Edge, &heading.edge_attributes)?;
        text.push_str("    <nodes>\n");
        Ok(())
    }

    fn vertex(text: &mut String, vertex: Item) -> Result<()> {
        text.push_str("      <node");
        xml::attribute(text, "id", &vertex.id(0))?;
        // Gephi shows no name for a vertex without a label.
        if !vertex.declares(|attribute| is_built_in(attribute, Owner::Vertex)) {
            xml::attribute(text, "label", &vertex.id(0))?;
        }
        close(text, Owner::Vertex, vertex)
    }

    fn edge(text: &mut String, edge: Item, _: &Heading) -> Result<()> {
        text.push_str("      <edge");
        xml::attribute(text, "source", &edge.id(0))?;
        xml::attribute(text, "target", &edge.id(1))?;
        close(text, Owner::Edge, edge)
    }
}

/// Whether the format has a place of its own for the attribute, in the tag of its owner.
fn is_built_in(Attribute { name, ty, .. }: &Attribute, owner: Owner) -> bool {
    match (&**name, owner) {
        ("label", _) => *ty == Type::String,
        ("weight", Owner::Edge) => ty.is_number() || matches!(ty, Type::Decimal(_)),
        _ => false,
    }
}

fn tag(owner: Owner) -> &'static str {
    if owner == Owner::Vertex { "node" } else { "edge" }
}

fn declare(text: &mut String, owner: Owner, attributes: &[Attribute]) -> Result<()> {
    let mut declared = attributes.iter().filter(|attribute| !is_built_in(attribute, owner)).peekable();
    if declared.peek().is_some() {
        push(text, ["    <attributes class=\"", tag(owner), "\">\n"]);
        for Attribute { name, ty, number, .. } in declared {
            push(text, ["      <attribute id=\"", number, "\""]);
            xml::attribute(text, "title", &Cell::Text(name))?;
            xml::attribute(text, "type", &xml::type_name(ty, "integer"))?;
            text.push_str("/>\n");
        }
        text.push_str("    </attributes>\n");
    }
    Ok(())
}

/// Ends an open tag, with the item's attributes in it or inside it.
fn close(text: &mut String, owner: Owner, item: Item) -> Result<()> {
    for (Attribute { name, .. }, value) in item.attributes().filter(|(it, _)| is_built_in(it, owner)) {
        xml::attribute(text, name, &value).map_err(|error| error.in_column(name))?;
    }
    let mut declared = item.attributes().filter(|(it, _)| !is_built_in(it, owner)).peekable();
    if declared.peek().is_none() {
        text.push_str("/>\n");
        return Ok(());
    }
    text.push_str("><attvalues>");
    for (Attribute { name, number, .. }, value) in declared {
        push(text, ["<attvalue for=\"", number, "\""]);
        xml::attribute(text, "value", &value).map_err(|error| error.in_column(name))?;
        text.push_str("/>");
    }
    push(text, ["</attvalues></", tag(owner), ">\n"]);
    Ok(())
}
