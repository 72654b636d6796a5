//! Sizes of memory, and the budget of the commands that build a graph file.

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

/// Reads a size such as `256M` or `1.5G`. All units are powers of 1,024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let bare = text.trim_end_matches(['b', 'B']).trim_end_matches('i');
    let unit = if bare.ends_with(char::is_alphabetic) { "iB" } else { "" };
    let size = format!("{bare}{unit}").parse::<bytesize::ByteSize>();
    size.map(|size| size.0).map_err(|_| "give a size such as 512M or 8G".to_owned())
}
