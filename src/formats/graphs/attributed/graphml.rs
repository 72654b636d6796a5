//! GraphML. The vertices and edges of nested graphs belong to the outer one.

use super::draft::Draft;
use super::properties::Form;
use super::vertices::Field;
use super::xml::{Element, Keys, Visitor, direction};
use crate::error::{Error, Result};
use crate::formats::direction::Direction;
use crate::formats::loader::Loader;

#[derive(Default)]
pub(in crate::formats::graphs) struct Graphml {
    keys: Keys,
    /// The name of the attribute that is being declared or given a value.
    attribute: String,
    /// Whether the last key that was declared applies to edges, and whether to vertices.
    is_edge_key: bool,
    is_node_key: bool,
    /// The default direction of each open graph.
    graphs: Vec<Direction>,
    is_in_node: bool,
    /// Whether some id is unlike those that igraph and yEd make up.
    has_own_ids: bool,
    /// Cytoscape makes its ids up too.
    is_from_cytoscape: bool,
    /// graphq never does, whatever they look like.
    is_from_graphq: bool,
}

impl Visitor for Graphml {
    const ROOT: &'static str = "graphml";

    fn open(&mut self, element: &Element, draft: &mut Draft) -> Result<bool> {
        match element.name() {
            "edge" => {
                let [source, target, directed] = element.values(["source", "target", "directed"])?;
                let default = self.graphs.last().copied().unwrap_or(Direction::Unstated);
                element.open_edge([source, target], direction("directed", directed)?.or(default), draft)?;
            }
            "data" if self.is_in_node || draft.edges.is_open() => {
                let [key] = element.values(["key"])?;
                self.keys.name_of(&key.unwrap_or_default()).clone_into(&mut self.attribute);
                return Ok(true);
            }
            // yEd keeps its labels among the graphics.
            "NodeLabel" | "EdgeLabel" => {
                "label".clone_into(&mut self.attribute);
                return Ok(true);
            }
            "node" => {
                let [id] = element.values(["id"])?.map(Option::unwrap_or_default);
                self.has_own_ids |= if draft.vertices.len() == 0 { id != "n0" } else { !is_made_up(&id) };
                self.is_in_node = true;
                draft.vertices.push(id.as_bytes(), element.line)?;
            }
            "key" => {
                let [id, name, domain, ty] = element.values(["id", "attr.name", "for", "attr.type"])?;
                self.attribute = name.or(id.clone()).unwrap_or_default().into();
                self.is_from_cytoscape |= self.attribute == "SUID";
                self.is_edge_key = matches!(domain.as_deref(), None | Some("edge" | "all"));
                self.is_node_key = matches!(domain.as_deref(), None | Some("node" | "all"));
                if self.is_edge_key {
                    draft.properties.named(&self.attribute)?.declare(ty.as_deref());
                }
                if self.is_node_key {
                    draft.vertices.properties.named(&self.attribute)?.declare(ty.as_deref());
                }
                self.keys.declare(&id.unwrap_or_default(), &self.attribute)?;
            }
            "default" => return Ok(!draft.has_graph),
            "graph" => {
                let [default, id] = element.values(["edgedefault", "id"])?;
                self.is_from_graphq |= id.is_some_and(|id| id == "graphq");
                let default = direction("edgedefault", default)?;
                if self.graphs.is_empty() {
                    draft.start_graph()?;
                    draft.is_directed = default != Direction::Both;
                }
                self.graphs.push(default);
                self.is_in_node = false;
            }
            "hyperedge" => return Err(Error::data("a hyperedge is no edge between two vertices")),
            "locator" => return Err(Error::data("this refers to a graph in another file")),
            _ => (),
        }
        Ok(false)
    }

    fn close(&mut self, name: &str, text: Option<(&str, u64)>, draft: &mut Draft) -> Result<()> {
        match (name, text) {
            ("edge", _) => draft.close_edge()?,
            ("node", _) => self.is_in_node = false,
            ("graph", _) => _ = self.graphs.pop(),
            ("default", Some((text, line))) => {
                if self.is_edge_key {
                    draft.set_default(&self.attribute, text, line)?;
                }
                if self.is_node_key {
                    draft.vertices.properties.named(&self.attribute)?.default = Some(text.into());
                }
            }
            (_, Some((text, line))) if draft.edges.is_open() => {
                draft.edges.set(self.attribute.as_bytes(), text.as_bytes(), Form::Bare, line)?;
            }
            (_, Some((text, _))) if self.is_in_node => {
                match &*self.attribute {
                    "name" => draft.vertices.set(Field::Name, text.as_bytes())?,
                    "label" => draft.vertices.set(Field::Label, text.as_bytes())?,
                    _ => (),
                }
                draft.vertices.set_attribute(self.attribute.as_bytes(), text.as_bytes(), Form::Bare)?;
            }
            _ => (),
        }
        Ok(())
    }

    fn finish(self, draft: Draft) -> Result<Loader> {
        let is_relabelled = !self.is_from_graphq && (!self.has_own_ids || self.is_from_cytoscape);
        let fields: &[_] = if is_relabelled { &[Field::Name, Field::Label] } else { &[] };
        draft.finish(|draft| draft.vertices.relabelled(fields))
    }
}

/// `n0`, `n1` and so on, or `n0::n1` in a nested graph.
fn is_made_up(id: &str) -> bool {
    id.split("::").all(|part| part.strip_prefix('n').is_some_and(|number| number.parse::<u64>().is_ok()))
}
