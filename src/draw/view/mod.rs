//! From a graph to the scene that shows it: whole, as its communities, or around one vertex.

mod adjacency;
mod communities;
mod neighborhood;
mod subgraph;

use super::attributes::Attributes;
use super::scene::{Datum, Scale, Scene, Variable};
use super::text::counted;
use super::values::Values;
use super::{Attribute, DrawOptions, View};
use crate::error::{Error, Result};
use crate::formats::Graph;
use adjacency::Adjacency;

/// The values that a picture is to show.
pub struct Encodings {
    color: Option<Values>,
    scale: Option<Scale>,
    size: Option<Values>,
    label: Option<Values>,
    details: Vec<Values>,
    /// Each vertex's community, if those are drawn.
    partition: Option<Values>,
    colors_by_community: bool,
}

impl Encodings {
    pub fn new(graph: &Graph, options: &DrawOptions, attributes: &mut Attributes) -> Result<Self> {
        let mut values =
            |attribute: &Option<Attribute>| attribute.as_ref().map(|it| attributes.values(it)).transpose();
        let (color, size, label) = (values(&options.color)?, values(&options.size)?, values(&options.label)?);
        size.iter().try_for_each(|values| values.require_amounts("a size"))?;
        match (&color, options.scale) {
            (None, Some(_)) => return Err(Error::program("a scale is for colours, and nothing gives them")),
            (Some(values), Some(Scale::Linear | Scale::Log)) if !values.has_order() => {
                values.require_amounts("a gradient")?
            }
            _ => {}
        }

        let color = color.or_else(|| attributes.property("bipartite").filter(|_| graph.info().bipartite));
        let is_summary = match options.view {
            View::Whole => graph.matrix().vertices() > options.max_vertices.get(),
            View::Communities => true,
            View::Around { .. } => false,
        };
        // The discs must be the very communities that colour them.
        let own_partition = color.clone().filter(|values| is_summary && values.column == "community");
        let colors_by_community = own_partition.is_some();
        let (partition, details) = match own_partition {
            None if is_summary => (Some(attributes.communities()?), Vec::new()),
            None => (None, attributes.details()),
            own => (own, Vec::new()),
        };
        Ok(Self { color, scale: options.scale, size, label, details, partition, colors_by_community })
    }

    pub fn into_scene(mut self, graph: &Graph, options: &DrawOptions) -> Result<Scene> {
        let (graph, most) = (&Adjacency::of(graph)?, options.max_vertices.get());
        self.scale = self.scale.or_else(|| self.color.as_ref()?.scale(graph.ids));
        let scene = match (&options.view, &self.partition) {
            (View::Around { vertex, hops }, _) => {
                neighborhood::scene(graph, graph.find(vertex)?, *hops, most, &self)
            }
            (_, Some(partition)) => communities::scene(graph, partition, most, &self),
            (_, None) => {
                subgraph::scene(graph, graph.ids.ascending(), &self, vec![format!("{}.", size_of(graph))])
            }
        };
        Ok(Scene { title: options.title.clone(), ..scene })
    }

    fn label_of(&self, graph: &Adjacency, vertex: u32) -> String {
        let value = self.label.as_ref().and_then(|values| values.get(vertex));
        value.map_or_else(|| graph.id(vertex), |value| value.to_string())
    }
}

fn size_of(graph: &Adjacency) -> String {
    format!(
        "{} and {}",
        counted(graph.info.vertices, "vertex", "vertices"),
        counted(graph.info.edges, "edge", "edges")
    )
}

fn counts(name: &str, counts: impl Iterator<Item = usize>) -> Variable {
    let data =
        counts.map(|count| Some(Datum { text: count.to_string(), number: Some(count as f64) })).collect();
    Variable { name: name.into(), data, ..Variable::default() }
}
