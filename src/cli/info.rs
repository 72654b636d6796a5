//! `graphq info`.

use std::path::PathBuf;

use crate::{Graph, Monitor, Result};

use super::read_flags::ReadFlags;

/// Print the size and kind of a graph
#[derive(clap::Args)]
pub struct Info {
    /// A graph in any format, or - for standard input
    graph: PathBuf,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: ReadFlags,
}

impl Info {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let info = Graph::map(&self.graph, &self.read.options(), monitor)?.info();
        super::print(if self.json { info.to_json() } else { format!("{info:#}") })
    }
}
