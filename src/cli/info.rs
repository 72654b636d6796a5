//! `graphq info`.

use std::path::PathBuf;

use serde_json::{Value as Json, json};

use crate::{Backend, Engine, Monitor, Options, Result};

use super::read_flags::ReadFlags;
use super::{degrees, print};

/// Print the size and kind of a graph, its properties and the distribution of its degrees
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
        let mut engine = Engine::with_options(
            Options::default().with_backend(Backend::Cpu).with_monitor(monitor.clone()),
        )?;
        let info = engine.map_graph(&self.graph, &self.read.options())?.info();
        let distributions = degrees::distributions(&mut engine, info.directed)?;
        if self.json {
            let mut fields: Json = serde_json::from_str(&info.to_json()).unwrap_or_default();
            distributions.iter().for_each(|(name, bins)| fields[format!("{name}s")] = json!(bins));
            return print(format_args!("{fields:#}"));
        }
        print(format_args!("{info:#}"))?;
        let mut charts = distributions.iter().filter(|(_, bins)| !bins.is_empty());
        charts.try_for_each(|(name, bins)| print(format_args!("\n{}", degrees::chart(name, bins))))
    }
}
