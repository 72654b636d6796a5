//! `graphq convert`.

use std::path::PathBuf;

use crate::{Monitor, ReadOptions, Result};

use super::memory::BuildMemory;
use super::read_flags::ReadFlags;
use super::show;

/// Write a graph in another format; .csr is the fastest to run on
#[derive(clap::Args)]
pub struct Convert {
    /// A graph in any format, a folder or quoted pattern of its parts, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, in the format of its ending: .csr, .tsv, .csv, .parquet, .arrow, .mtx, .gr, .graph,
    /// .graphml, .gexf, .gml, .dot, .json
    #[arg(value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    memory: BuildMemory,
    #[command(flatten)]
    read: ReadFlags,
}

impl Convert {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let options = ReadOptions { memory: self.memory.enforce(), ..self.read.options() };
        let info = crate::convert(&self.input, &self.output, &options, monitor)?;
        show::written(&self.output, &info);
        Ok(())
    }
}
