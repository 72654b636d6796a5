//! `graphq generate`.

use std::path::PathBuf;

use crate::{Family, Generator, Monitor, Result};

use super::memory::BuildMemory;
use super::show;

/// Write a random undirected graph
#[derive(clap::Args)]
pub struct Generate {
    /// The kind of graph
    family: Family,
    /// The file to write, in the format of its ending
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Make 2^N vertices
    #[arg(long, value_name = "N")]
    scale: u32,
    /// The edges to draw for each vertex, except in a grid
    #[arg(long, value_name = "N", default_value_t = 16)]
    edge_factor: u32,
    /// Give each edge a weight from 1 to 255
    #[arg(long)]
    weighted: bool,
    /// The same seed gives the same graph
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    memory: BuildMemory,
}

impl Generate {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let Self { family, output, scale, edge_factor, weighted, seed, memory } = self;
        let generator = Generator { family, scale, edge_factor, weighted, seed };
        show::written(&output, &generator.write(&output, memory.enforce(), monitor)?);
        Ok(())
    }
}
