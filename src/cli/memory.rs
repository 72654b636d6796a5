//! The memory budget of the commands that build a graph file.

use crate::parse_size;

#[derive(clap::Args)]
pub struct BuildMemory {
    /// The memory to use, such as 256M; the rest spills beside OUT [default: two thirds of what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
}

impl BuildMemory {
    /// Under a stated budget, freed memory must go back to the system at once, not be kept for reuse.
    pub fn enforce(&self) -> Option<u64> {
        self.memory.inspect(|_| mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0))
    }
}
