//! What to draw, and how.

use std::num::NonZeroUsize;

use super::Scale;
use crate::engine::Table;
use crate::setters::setters;
use crate::storage::{Series, Value};

/// The choices of [`Engine::draw`](crate::Engine::draw).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DrawOptions {
    /// What colours the vertices.
    pub color: Option<Attribute>,
    /// How values become colours. By default the values decide.
    pub scale: Option<Scale>,
    /// What the vertices' areas show. By default, how many neighbours each has.
    pub size: Option<Attribute>,
    /// What the labels say. By default, the ids.
    pub label: Option<Attribute>,
    /// The most labels. By default every vertex of a small graph has one, and 60 of a larger.
    pub max_labels: Option<usize>,
    /// The heading of the legend.
    pub title: Option<String>,
    /// Which part of the graph is drawn.
    pub view: View,
    /// The most vertices to draw: 10,000 by default.
    pub max_vertices: NonZeroUsize,
    /// Another seed gives another layout.
    pub seed: u64,
}

impl Default for DrawOptions {
    fn default() -> Self {
        Self {
            color: None,
            scale: None,
            size: None,
            label: None,
            max_labels: None,
            title: None,
            view: View::Whole,
            max_vertices: const { NonZeroUsize::new(10_000).unwrap() },
            seed: 0,
        }
    }
}

impl DrawOptions {
    setters! {
        with_color(color: impl Into<Attribute>) => Some(color.into());
        with_scale(scale: Scale);
        with_size(size: impl Into<Attribute>) => Some(size.into());
        with_label(label: impl Into<Attribute>) => Some(label.into());
        with_max_labels(max_labels: usize);
        with_title(title: &str) => title.to_owned();
        with_view(view: View);
        with_max_vertices(max_vertices: NonZeroUsize);
        with_seed(seed: u64);
    }
}

/// Which part of a graph a picture shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum View {
    /// Every vertex, or if there are too many, the communities.
    Whole,
    /// A disc for each community.
    Communities,
    /// A neighbourhood, by edges in either direction.
    Around {
        /// The id at its centre. Text may spell an integer id.
        vertex: Value,
        /// The most edges from there.
        hops: u32,
    },
}

/// A value for each vertex, or for some of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Attribute {
    /// A property of the vertices, or else a bundled program or a rule file. `NAME:COLUMN` picks a column of
    /// the program's result.
    Named(String),
    /// A result. The vertices are in the column `vertex`, or else in the first, and the values in the next.
    /// If there is no next, each vertex's value is whether it is listed.
    Table(Table),
    /// Values in memory.
    Values {
        /// What the legend calls them.
        name: String,
        /// Ids of the graph.
        vertices: Series,
        /// One for each of those.
        values: Series,
    },
}

impl From<&str> for Attribute {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

impl From<String> for Attribute {
    fn from(name: String) -> Self {
        Self::Named(name)
    }
}

impl From<Table> for Attribute {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}
