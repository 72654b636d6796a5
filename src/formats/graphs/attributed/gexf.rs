//! Gephi's GEXF. Every vertex and edge of a dynamic graph is read, whatever its time.

use std::borrow::Cow;

use super::draft::Draft;
use super::properties::Form;
use super::xml::{Element, Keys, Visitor, direction};
use crate::error::Result;
use crate::formats::direction::Direction;
use crate::formats::loader::Loader;

/// The properties that an element has as XML attributes.
const OWN: [&str; 3] = ["label", "start", "end"];

#[derive(Default)]
pub(in crate::formats::graphs) struct Gexf {
    /// The attributes of edges, and those of vertices.
    keys: Keys,
    vertex_keys: Keys,
    is_in_node: bool,
    declares_edge_attributes: bool,
    /// The title of the last that was declared.
    title: String,
    /// The open edge's own `weight`, which its attributes may repeat.
    weight: String,
    has_default_weight: bool,
    edges: u64,
    /// The number of edges that is declared, and its line.
    declared: Option<(u64, u64)>,
}

impl Visitor for Gexf {
    const ROOT: &'static str = "gexf";

    fn open(&mut self, element: &Element, draft: &mut Draft) -> Result<bool> {
        let line = element.line;
        match element.name() {
            "edge" => {
                let [source, target, way, weight, own @ ..] =
                    element.values(["source", "target", "type", "weight", OWN[0], OWN[1], OWN[2]])?;
                element.open_edge([source, target], direction("type", way)?, draft)?;
                own_attributes(own, |name, value, form| draft.edges.set_property(name, value, form))?;
                self.edges += 1;
                weight.as_deref().unwrap_or_default().clone_into(&mut self.weight);
                let Some(weight) = weight else { return Ok(false) };
                // Gephi leaves out a weight of 1.
                if !std::mem::replace(&mut self.has_default_weight, true) {
                    draft.set_default("weight", "1", line)?;
                }
                draft.edges.set(b"weight", weight.as_bytes(), Form::Bare, line)?;
            }
            "attvalue" if draft.edges.is_open() => {
                let [key, old_key, value] = element.values(["for", "id", "value"])?;
                let (key, value) = (key.or(old_key).unwrap_or_default(), value.unwrap_or_default());
                let title = self.keys.name_of(&key);
                if title != "weight" || value != self.weight {
                    draft.edges.set(title.as_bytes(), value.as_bytes(), Form::Bare, line)?;
                }
            }
            "attvalue" if self.is_in_node => {
                let [key, old_key, value] = element.values(["for", "id", "value"])?;
                let (key, value) = (key.or(old_key).unwrap_or_default(), value.unwrap_or_default());
                draft.vertices.set_attribute(
                    self.vertex_keys.name_of(&key).as_bytes(),
                    value.as_bytes(),
                    Form::Bare,
                )?;
            }
            "node" => {
                let [id, own @ ..] = element.values(["id", OWN[0], OWN[1], OWN[2]])?;
                self.is_in_node = true;
                draft.vertices.push(id.unwrap_or_default().as_bytes(), line)?;
                own_attributes(own, |name, value, form| draft.vertices.set_attribute(name, value, form))?;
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
                let [id, title, ty] = element.values(["id", "title", "type"])?;
                let title = title.or(id.clone()).unwrap_or_default();
                self.title = if title.eq_ignore_ascii_case("weight") { "weight" } else { &title }.into();
                self.keys.declare(&id.unwrap_or_default(), &self.title)?;
                draft.properties.named(&self.title)?.declare(ty.as_deref());
            }
            "attribute" => {
                let [id, title, ty] = element.values(["id", "title", "type"])?;
                self.title = title.or(id.clone()).unwrap_or_default().into();
                self.vertex_keys.declare(&id.unwrap_or_default(), &self.title)?;
                draft.vertices.properties.named(&self.title)?.declare(ty.as_deref());
            }
            "default" => return Ok(true),
            "graph" => {
                draft.start_graph()?;
                let [default] = element.values(["defaultedgetype"])?;
                draft.is_directed = direction("defaultedgetype", default)? == Direction::Forward;
            }
            _ => (),
        }
        Ok(false)
    }

    fn close(&mut self, name: &str, text: Option<(&str, u64)>, draft: &mut Draft) -> Result<()> {
        match text {
            Some((default, line)) if self.declares_edge_attributes => {
                self.has_default_weight |= self.title == "weight";
                draft.set_default(&self.title, default, line)?;
            }
            Some((default, _)) => {
                draft.vertices.properties.named(&self.title)?.default = Some(default.into())
            }
            None => self.is_in_node &= name != "node",
        }
        if name == "edge" { draft.close_edge() } else { Ok(()) }
    }

    fn finish(self, draft: Draft) -> Result<Loader> {
        if let Some((declared, line)) = self.declared {
            draft.compare_count(declared, self.edges, line);
        }
        draft.finish(|draft| draft.vertices.as_written())
    }
}

/// Gives `set` each of the [`OWN`] attributes that has a value.
fn own_attributes(
    values: [Option<Cow<str>>; 3],
    mut set: impl FnMut(&[u8], &[u8], Form) -> Result<()>,
) -> Result<()> {
    let named = OWN.into_iter().zip([Form::Quoted, Form::Bare, Form::Bare]).zip(values);
    named.into_iter().try_for_each(|((name, form), value)| {
        value.map_or(Ok(()), |it| set(name.as_bytes(), it.as_bytes(), form))
    })
}
