//! `graphq algorithms`.

use crate::{Error, ErrorKind, Result, algorithms};

use super::print;

/// List the bundled programs, or print one's rules
#[derive(clap::Args)]
pub struct Algorithms {
    /// The program to print
    name: Option<String>,
}

impl Algorithms {
    pub fn run(self) -> Result<()> {
        let Some(name) = self.name else { return list() };
        let unknown = || {
            Error::new(ErrorKind::Program, format!("no bundled program is called `{name}`"))
                .with_help("`graphq algorithms` lists them")
        };
        print(algorithms::find(&name).ok_or_else(unknown)?.text.trim_end())
    }
}

fn list() -> Result<()> {
    let width = algorithms::ALL.iter().map(|algorithm| algorithm.name.len()).max().unwrap_or_default();
    algorithms::ALL
        .iter()
        .try_for_each(|algorithm| print(format_args!("{:width$}  {}", algorithm.name, algorithm.summary())))
}
