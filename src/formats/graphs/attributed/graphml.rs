//! GraphML. The vertices and edges of nested graphs belong to the outer one.

use std::sync::Arc;

use super::draft::Draft;
use super::edges::{Direction, check_attributes};
use super::second_graph;
use super::vertices::{Field, Vertices};
use super::xml::{Element, Visitor, walk};
use super::xml_edge::{OpenEdge, direction};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::loader::Loader;
use crate::formats::text::Text;
use crate::storage::Workspace;

/// The declaration of an attribute.
struct Key {
    id: String,
    name: String,
    is_for_edges: bool,
}

struct Parser<'a> {
    draft: Draft<'a>,
    vertices: Vertices,
    keys: Vec<Key>,
    /// The default direction of each open graph.
    graphs: Vec<Direction>,
    has_graph: bool,
    is_in_node: bool,
    edge: OpenEdge,
    /// The name of the attribute whose value is at hand.
    attribute: String,
    /// The line of the element that started last.
    line: u64,
    /// Whether the writer made the ids up, as igraph and yEd do.
    has_made_up_ids: bool,
    /// Cytoscape does too.
    has_cytoscape_ids: bool,
}

pub(in crate::formats) fn read(
    text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let mut parser = Parser {
        draft: Draft::new(&text, true, options, &workspace),
        vertices: Vertices::new(&text, workspace),
        keys: Vec::new(),
        graphs: Vec::new(),
        has_graph: false,
        is_in_node: false,
        edge: OpenEdge::NONE,
        attribute: String::new(),
        line: 1,
        has_made_up_ids: true,
        has_cytoscape_ids: false,
    };
    walk(text, &mut parser)?;
    if !parser.has_graph {
        return Err(Error::data("there is no `<graph>`"));
    }
    let is_relabelled = parser.has_made_up_ids || parser.has_cytoscape_ids;
    let fields: &[_] = if is_relabelled { &[Field::Name, Field::Label] } else { &[] };
    parser.draft.finish(&parser.vertices.finish().relabelled(fields)?)
}

impl Visitor for Parser<'_> {
    const ROOT: &'static str = "graphml";

    fn open(&mut self, element: &Element, line: u64) -> Result<bool> {
        self.line = line;
        match element.name() {
            "edge" => {
                let [source, target, directed] = element.values(["source", "target", "directed"])?;
                let own = Some(direction("directed", directed.as_deref())?)
                    .filter(|&own| own != Direction::Default);
                self.edge.open(
                    [source, target],
                    own.or(self.graphs.last().copied()).unwrap_or(Direction::Default),
                    line,
                )?;
            }
            "data" if self.is_in_node || self.edge.is_open() => {
                let [key] = element.values(["key"])?;
                let key = key.unwrap_or_default();
                let name = self.keys.iter().find(|known| known.id == key).map_or(&*key, |known| &known.name);
                name.clone_into(&mut self.attribute);
                return Ok(true);
            }
            // yEd keeps its labels among the graphics.
            "NodeLabel" | "EdgeLabel" => {
                "label".clone_into(&mut self.attribute);
                return Ok(true);
            }
            "node" => {
                let [id] = element.values(["id"])?;
                let id = id.unwrap_or_default();
                self.has_made_up_ids &= if self.vertices.len() == 0 { id == "n0" } else { is_made_up(&id) };
                self.is_in_node = true;
                self.vertices.push(id.as_bytes(), line)?;
            }
            "key" => self.declare_key(element)?,
            "default" => {
                let Some(key) = self.keys.last().filter(|key| key.is_for_edges && !self.has_graph) else {
                    return Ok(false);
                };
                self.attribute.clone_from(&key.name);
                return Ok(true);
            }
            "graph" => self.open_graph(element)?,
            "hyperedge" => return Err(Error::data("a hyperedge is no edge between two vertices")),
            "locator" => return Err(Error::data("this refers to a graph in another file")),
            _ => (),
        }
        Ok(false)
    }

    fn close(&mut self, name: &str, text: &str) -> Result<()> {
        match name {
            "edge" => self.edge.close(&mut self.draft)?,
            "node" => self.is_in_node = false,
            "graph" => _ = self.graphs.pop(),
            "data" | "NodeLabel" | "EdgeLabel" | "default" if !text.trim().is_empty() => {
                let (attribute, line) = (&*self.attribute, self.line);
                match attribute {
                    _ if name == "default" => self.draft.set_default(attribute, text, line)?,
                    _ if self.edge.is_open() => {
                        self.draft.set(attribute.as_bytes(), text.as_bytes(), line)?
                    }
                    _ if !self.is_in_node => (),
                    "name" => self.vertices.set(Field::Name, text.as_bytes())?,
                    "label" => self.vertices.set(Field::Label, text.as_bytes())?,
                    _ => (),
                }
            }
            _ => (),
        }
        Ok(())
    }
}

impl Parser<'_> {
    fn declare_key(&mut self, element: &Element) -> Result<()> {
        check_attributes(self.keys.len())?;
        let [id, name, domain] = element.values(["id", "attr.name", "for"])?;
        let id = id.unwrap_or_default();
        let name = name.as_ref().unwrap_or(&id).to_string();
        self.has_cytoscape_ids |= name == "SUID";
        let is_for_edges = matches!(domain.as_deref(), None | Some("edge" | "all"));
        self.keys.push(Key { id: id.into(), name, is_for_edges });
        Ok(())
    }

    fn open_graph(&mut self, element: &Element) -> Result<()> {
        let [default] = element.values(["edgedefault"])?;
        let default = direction("edgedefault", default.as_deref())?;
        if self.graphs.is_empty() {
            if std::mem::replace(&mut self.has_graph, true) {
                return Err(second_graph());
            }
            self.draft.is_directed = default != Direction::Undirected;
        }
        self.graphs.push(default);
        self.is_in_node = false;
        Ok(())
    }
}

/// `n0`, `n1` and so on, or `n0::n1` in a nested graph.
fn is_made_up(id: &str) -> bool {
    id.split("::").all(|part| part.strip_prefix('n').is_some_and(|number| number.parse::<u64>().is_ok()))
}
