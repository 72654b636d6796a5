//! `graphq info`.

use std::path::PathBuf;

use crate::{Graph, GraphInfo, Monitor, Result};
use serde_json::{Value, json};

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
        if self.json {
            return super::print(info_json(&info));
        }
        fields(&info).iter().try_for_each(|(name, value)| match value {
            Value::String(text) => super::print(format_args!("{name:<16}{text}")),
            other => super::print(format_args!("{name:<16}{other}")),
        })
    }
}

/// What `info --json` prints.
pub fn info_json(info: &GraphInfo) -> String {
    format!("{:#}", Value::from_iter(fields(info)))
}

fn fields(info: &GraphInfo) -> [(&'static str, Value); 12] {
    [
        ("vertices", json!(info.vertices)),
        ("edges", json!(info.edges)),
        ("directed", json!(info.directed)),
        ("weighted", json!(info.weighted)),
        ("self_loops", json!(info.self_loops)),
        ("parallel_edges", json!(info.parallel_edges)),
        ("symmetric", json!(info.symmetric)),
        ("max_degree", json!(info.max_degree)),
        ("min_weight", json!(info.weight_range.0)),
        ("max_weight", json!(info.weight_range.1)),
        ("id_type", json!(info.id_type.to_string())),
        ("repeats", json!(info.repeats)),
    ]
}
