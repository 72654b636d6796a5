//! Pictures of graphs.
//!
//! `attributes` finds the values to show, `view` picks what to draw as a `scene`, `figure` gives that positions,
//! sizes, colours and labels, and `render` writes it.

mod attributes;
mod color;
mod figure;
mod geometry;
mod labels;
mod layout;
mod options;
mod picture;
mod render;
mod scene;
mod size;
mod text;
mod values;
mod view;

pub use options::{Attribute, DrawOptions, View};
pub use picture::Picture;
pub use scene::Scale;

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::message::message;
use attributes::Attributes;
use figure::Figure;
use view::Encodings;

impl Engine {
    /// Draws the bound graph. The same graph and options give the same picture on any number of threads.
    ///
    /// A program that gives colours or sizes runs with this engine's parameters, and leaves its tables as they are.
    ///
    /// ```
    /// let mut engine = graphq::Engine::new();
    /// engine.bind_graph(graphq::Graph::open("datasets/les-miserables.csv")?);
    /// let options = graphq::DrawOptions::default().with_color("leiden").with_size("pagerank");
    /// assert!(engine.draw(&options)?.to_svg().contains(">Valjean</text>"));
    /// # Ok::<(), graphq::Error>(())
    /// ```
    pub fn draw(&mut self, options: &DrawOptions) -> Result<Picture> {
        let no_graph =
            || Error::program("there is no graph to draw").with_help(message!("give one with {}", Graph));
        let graph = self.on_threads(|| self.held_graph("it is drawn"))?.cloned().ok_or_else(no_graph)?;
        let mut attributes = Attributes::new(self, &graph)?;
        let encodings = Encodings::new(&graph, options, &mut attributes)?;
        let Attributes { parameters, files, .. } = attributes;
        let monitor = self.monitor();
        let figure = self.on_threads(|| {
            Figure::new(encodings.into_scene(&graph, options)?, options.max_labels, options.seed, monitor)
        })?;
        Ok(Picture { figure, parameters, files })
    }
}
