//! `graphq graph500`.

use std::num::NonZeroUsize;

use crate::bench::graph500::{self, Settings};
use crate::{Monitor, Result};

use super::engine_flags::EngineFlags;
use super::print;

/// Run and validate the Graph500 benchmark
#[derive(clap::Args)]
pub struct Graph500 {
    /// Use 2^N vertices
    #[arg(long, value_name = "N")]
    scale: u32,
    /// Edge tuples for each vertex
    #[arg(long, value_name = "N", default_value_t = 16)]
    edge_factor: u32,
    /// Searches of each kind
    #[arg(long, value_name = "N", default_value = "64")]
    roots: NonZeroUsize,
    /// Leave out SSSP
    #[arg(long)]
    bfs_only: bool,
    /// Fixes the graph and the roots
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Graph500 {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let Self { scale, edge_factor, roots, bfs_only, seed, engine } = self;
        let settings = Settings { scale, edge_factor, roots: roots.get(), sssp: !bfs_only, seed };
        for (name, value) in graph500::run(&mut engine.engine(None, monitor)?, &settings)? {
            let value = if value.fract() == 0.0 { value.to_string() } else { format!("{value:.6e}") };
            print(format_args!("{name}: {value}"))?;
        }
        print("validation: passed")
    }
}
