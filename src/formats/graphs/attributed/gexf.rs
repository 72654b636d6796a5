//! Gephi's GEXF. Every vertex and edge of a dynamic graph is read, whatever its time.

use std::sync::Arc;

use super::draft::Draft;
use super::edges::{Direction, check_attributes};
use super::second_graph;
use super::vertices::Vertices;
use super::xml::{Element, Visitor, walk};
use super::xml_edge::{OpenEdge, direction};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::loader::Loader;
use crate::formats::text::Text;
use crate::storage::Workspace;

struct Parser<'a> {
    draft: Draft<'a>,
    vertices: Vertices,
    /// The id and title of each attribute of edges.
    titles: Vec<(String, String)>,
    declares_edge_attributes: bool,
    has_graph: bool,
    edge: OpenEdge,
    /// The open edge's own `weight`, which its attributes may repeat.
    weight: String,
    has_weights: bool,
    edges: u64,
    /// The number of edges that is declared, and its line.
    declared: Option<(u64, u64)>,
    line: u64,
}

pub(in crate::formats) fn read(
    text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let mut parser = Parser {
        draft: Draft::new(&text, false, options, &workspace),
        vertices: Vertices::new(&text, workspace),
        titles: Vec::new(),
        declares_edge_attributes: false,
        has_graph: false,
        edge: OpenEdge::NONE,
        weight: String::new(),
        has_weights: false,
        edges: 0,
        declared: None,
        line: 1,
    };
    walk(text, &mut parser)?;
    if !parser.has_graph {
        return Err(Error::data("there is no `<graph>`"));
    }
    if let Some((declared, line)) = parser.declared {
        parser.draft.compare_count(declared, parser.edges, line);
    }
    parser.draft.finish(&parser.vertices.finish().as_written()?)
}

impl Visitor for Parser<'_> {
    const ROOT: &'static str = "gexf";

    fn open(&mut self, element: &Element, line: u64) -> Result<bool> {
        self.line = line;
        match element.name() {
            "edge" => self.open_edge(element)?,
            "attvalue" if self.edge.is_open() => {
                let [key, old_key, value] = element.values(["for", "id", "value"])?;
                let (key, value) = (key.or(old_key).unwrap_or_default(), value.unwrap_or_default());
                let title = self.titles.iter().find(|(id, _)| *id == key).map_or(&*key, |(_, title)| title);
                if title != "weight" || value != self.weight {
                    self.draft.set(title.as_bytes(), value.as_bytes(), line)?;
                }
            }
            "node" => {
                let [id] = element.values(["id"])?;
                self.vertices.push(id.unwrap_or_default().as_bytes(), line)?;
            }
            "edges" => {
                let [count] = element.values(["count"])?;
                self.declared =
                    count.and_then(|count| Some((self.edges.checked_add(count.parse().ok()?)?, line)));
            }
            "attributes" => {
                let [class] = element.values(["class"])?;
                self.declares_edge_attributes = class.is_some_and(|class| class == "edge");
            }
            "attribute" if self.declares_edge_attributes => {
                check_attributes(self.titles.len())?;
                let [id, title] = element.values(["id", "title"])?;
                let id = id.unwrap_or_default();
                let title = title.as_deref().unwrap_or(&id);
                let title = if title.eq_ignore_ascii_case("weight") { "weight" } else { title };
                self.titles.push((id.to_string(), title.into()));
            }
            "default" => return Ok(self.declares_edge_attributes),
            "graph" => {
                if std::mem::replace(&mut self.has_graph, true) {
                    return Err(second_graph());
                }
                let [default] = element.values(["defaultedgetype"])?;
                self.draft.is_directed =
                    direction("defaultedgetype", default.as_deref())? == Direction::Directed;
            }
            _ => (),
        }
        Ok(false)
    }

    fn close(&mut self, name: &str, text: &str) -> Result<()> {
        match (name, self.titles.last()) {
            ("edge", _) => self.edge.close(&mut self.draft),
            ("default", Some((_, title))) if !text.trim().is_empty() => {
                self.has_weights |= title == "weight";
                self.draft.set_default(title, text, self.line)
            }
            _ => Ok(()),
        }
    }
}

impl Parser<'_> {
    fn open_edge(&mut self, element: &Element) -> Result<()> {
        let [source, target, way, weight] = element.values(["source", "target", "type", "weight"])?;
        self.edge.open([source, target], direction("type", way.as_deref())?, self.line)?;
        self.edges += 1;
        weight.as_deref().unwrap_or_default().clone_into(&mut self.weight);
        let Some(weight) = weight else { return Ok(()) };
        // Gephi leaves out a weight of 1.
        if !std::mem::replace(&mut self.has_weights, true) {
            self.draft.set_default("weight", "1", self.line)?;
        }
        self.draft.set(b"weight", weight.as_bytes(), self.line)
    }
}
