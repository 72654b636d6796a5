//! Writing the formats whose vertices and edges have attributes. Each lists its vertices and then its edges,
//! so a format is a [`Syntax`] for those, and the parts are formatted in parallel.

mod attribute;
mod cell;
mod dot;
mod gexf;
mod gml;
mod graphml;
mod json;
mod rows;
mod xml;

use super::Listing;
use crate::error::{Error, Result};
use crate::formats::text::TextWriter;
use crate::formats::{Graph, TextFormat};
use crate::monitor::Monitor;
use attribute::{Attribute, Owner};
use rows::{Item, Rows};

/// What a file says of its graph before the first vertex.
struct Heading {
    is_directed: bool,
    /// Whether two vertices may be joined more than once.
    is_multigraph: bool,
    vertex_attributes: Vec<Attribute>,
    edge_attributes: Vec<Attribute>,
}

/// How a format spells a graph.
trait Syntax {
    const NAME: &str;
    /// What comes between two vertices, or two edges.
    const SEPARATOR: &str = "";
    /// What follows the last vertex, and the last edge.
    const AFTER_VERTICES: &str = "";
    const AFTER_EDGES: &str;

    /// Whether a property of this name would be taken for a part of the graph's structure.
    fn is_reserved(attribute: &Attribute, owner: Owner, is_multigraph: bool) -> bool;

    /// The nearest name that an attribute can have.
    fn legal_name(name: &str) -> String {
        name.into()
    }

    fn heading(text: &mut String, heading: &Heading) -> Result<()>;
    fn vertex(text: &mut String, vertex: Item) -> Result<()>;
    fn edge(text: &mut String, edge: Item, heading: &Heading) -> Result<()>;
}

pub(super) fn write(format: TextFormat, graph: &Graph, writer: TextWriter, monitor: &Monitor) -> Result<()> {
    let listing = &Listing::of_rows(graph, !graph.is_directed(), monitor)?;
    match format {
        TextFormat::Graphml => write_as::<graphml::Graphml>(listing, writer),
        TextFormat::Gexf => write_as::<gexf::Gexf>(listing, writer),
        TextFormat::Gml => write_as::<gml::Gml>(listing, writer),
        TextFormat::Dot => write_as::<dot::Dot>(listing, writer),
        TextFormat::Json => write_as::<json::NodeLink>(listing, writer),
        other => Err(Error::internal(format_args!("{other:?} has no attributes"))),
    }
}

fn write_as<S: Syntax>(listing: &Listing, mut writer: TextWriter) -> Result<()> {
    let info = listing.graph.info();
    let is_multigraph = listing.len() > info.edges;
    let attributes = |owner| Attribute::all::<S>(listing, owner, is_multigraph);
    let heading = &Heading {
        is_directed: info.directed,
        is_multigraph,
        vertex_attributes: attributes(Owner::Vertex),
        edge_attributes: attributes(Owner::Edge),
    };
    let mut text = String::new();
    S::heading(&mut text, heading).map_err(|error| error.in_context("the name of a property"))?;
    writer.text(text)?;
    write_list::<S, _>(&mut writer, listing.vertex_parts(), |ranks| {
        Rows::of_vertices(listing, ranks, &heading.vertex_attributes)?.text(S::SEPARATOR, S::vertex)
    })?;
    writer.text(S::AFTER_VERTICES)?;
    write_list::<S, _>(&mut writer, listing.parts(), |part| {
        let edges = Rows::of_edges(listing, part, &heading.edge_attributes);
        edges.text(S::SEPARATOR, |text, edge| S::edge(text, edge, heading))
    })?;
    writer.text(S::AFTER_EDGES)
}

/// `format` puts a separator before every row, so parts are taken in turn until one has the first.
fn write_list<S: Syntax, A: Send>(
    writer: &mut TextWriter,
    mut parts: impl Iterator<Item = Result<A>> + Send,
    format: impl Fn(A) -> Result<Vec<u8>> + Sync,
) -> Result<()> {
    for part in parts.by_ref() {
        if let Some(rows) = format(part?)?.strip_prefix(S::SEPARATOR.as_bytes()) {
            writer.text(rows)?;
            break;
        }
    }
    writer.pieces(parts, format)
}

/// Adds the pieces, one after another.
fn push<const N: usize>(text: &mut String, pieces: [&str; N]) {
    text.extend(pieces);
}

/// Refuses text with a character that a format has no spelling for.
fn cannot_hold(format: &str, letter: char) -> Error {
    Error::data(format!("{format} cannot hold the character U+{:04X}", u32::from(letter)))
        .with_help("remove it, or write .json or .gml, which hold any text")
}
