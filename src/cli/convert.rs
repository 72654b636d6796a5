//! `graphq convert`

use std::path::PathBuf;

use crate::{Monitor, ReadOptions, Result};

use super::read_flags::{ReadFlags, enforce, parse_size};

/// Write a graph in another format; .csr is the fastest to run on
#[derive(clap::Args)]
pub struct Convert {
    /// A graph in any format, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, in the format of its ending: .csr, .tsv, .csv, .parquet, .mtx, .gr, .graph
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// The memory to use, such as 256M; the rest spills beside OUT [default: two thirds of what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    #[command(flatten)]
    read: ReadFlags,
}

impl Convert {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let options = ReadOptions { memory: enforce(self.memory), ..self.read.options() };
        let info = crate::convert(&self.input, &self.output, &options, monitor)?;
        super::info::announce(&self.output, &info);
        Ok(())
    }
}
