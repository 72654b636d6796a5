//! `graphq draw`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::{Attribute, DrawOptions, Monitor, Picture, Result, Scale, View};

use super::engine_flags::EngineFlags;
use super::parameter_flags::ParameterFlags;
use super::progress;
use super::read_flags::ReadFlags;

/// Draw a graph, as an SVG image or a web page to explore
#[derive(clap::Args)]
pub struct Draw {
    /// A graph in any format, or - for standard input
    graph: PathBuf,
    /// The .svg or .html file to write, or - for SVG on standard output
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Colour by a vertex property, a bundled program such as leiden, or a .dl file; NAME:COLUMN picks a column
    #[arg(long, value_name = "NAME")]
    color: Option<String>,
    /// How values become colours [default: as suits the values]
    #[arg(long, requires = "color")]
    scale: Option<Scale>,
    /// Size by the same, such as pagerank [default: the number of neighbours]
    #[arg(long, value_name = "NAME")]
    size: Option<String>,
    /// Label by the same [default: the id]
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
    /// The most labels [default: all of a small graph's, or 60]
    #[arg(long, value_name = "N")]
    max_labels: Option<usize>,
    /// The legend's heading [default: the graph's file name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Draw only the neighbourhood of this vertex
    #[arg(long, value_name = "VERTEX", allow_negative_numbers = true)]
    around: Option<String>,
    /// How many edges the neighbourhood reaches, in either direction
    #[arg(long, value_name = "N", default_value_t = 1, requires = "around")]
    hops: u32,
    /// Draw a disc for each community
    #[arg(long, conflicts_with = "around")]
    communities: bool,
    /// A larger graph is drawn as its communities, and a larger neighbourhood is cut short
    #[arg(long, value_name = "N", default_value_t = DrawOptions::default().max_vertices)]
    max_vertices: NonZeroUsize,
    /// Another seed gives another layout
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    #[command(flatten)]
    parameters: ParameterFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Draw {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        Picture::check_name(&self.output)?;
        let mut engine = self.engine.engine(None, monitor)?;
        self.parameters.set(&mut engine)?;
        engine.map_graph(&self.graph, &self.read.options())?;
        let picture = engine.draw(&self.options())?;
        picture.require_parameters(self.parameters.names())?;
        picture.save(&self.output)?;
        progress::say(format_args!("wrote {}: {}", self.output.display(), picture.caption()));
        Ok(())
    }

    fn options(&self) -> DrawOptions {
        let file_name =
            self.graph.file_name().filter(|&name| name != "-").map(|name| name.to_string_lossy().into());
        let [color, size, label] =
            [&self.color, &self.size, &self.label].map(|name| name.clone().map(Attribute::from));
        DrawOptions {
            color,
            scale: self.scale,
            size,
            label,
            max_labels: self.max_labels,
            title: self.title.clone().or(file_name).filter(|title| !title.is_empty()),
            view: match &self.around {
                Some(id) => View::Around { vertex: id.as_str().into(), hops: self.hops },
                None if self.communities => View::Communities,
                None => View::Whole,
            },
            max_vertices: self.max_vertices,
            seed: self.seed,
        }
    }
}
