//! `graphq completions`.

use std::io::Write;

use clap::CommandFactory;

use crate::Result;

/// Print a script that completes commands and flags in your shell
#[derive(clap::Args)]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Arguments::command(), "graphq", &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}
