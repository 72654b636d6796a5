//! `graphq datasets`.

use std::path::PathBuf;

use crate::{Error, ErrorKind, Result, write_file};

use super::progress;

macro_rules! embedded {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../datasets/", $name)))),*]
    };
}

/// The credits and licences go wherever the data does.
const FILES: &[(&str, &[u8])] = embedded![
    "README.md",
    "LICENSE-air-routes",
    "LICENSE-networkx",
    "air-routes.csv",
    "airports.csv",
    "florentine-families.tsv",
    "karate.txt",
    "les-miserables.csv"
];

/// Write the sample graphs that the manual uses
#[derive(clap::Args)]
pub struct Datasets {
    /// Where they go. No file that is there is replaced
    #[arg(default_value = "datasets")]
    folder: PathBuf,
}

impl Datasets {
    pub fn run(self) -> Result<()> {
        let files = FILES.iter().map(|&(name, contents)| (self.folder.join(name), contents));
        let (present, absent): (Vec<_>, Vec<_>) =
            files.partition(|(path, _)| path.symlink_metadata().is_ok());
        for (path, contents) in present {
            if !std::fs::read(&path).is_ok_and(|found| found == contents) {
                let error = Error::new(ErrorKind::Io, "another file has that name").in_file(path);
                return Err(error.with_help("name another folder"));
            }
        }
        std::fs::create_dir_all(&self.folder).map_err(|error| Error::from(error).in_file(&self.folder))?;
        absent.iter().try_for_each(|(path, contents)| write_file(path, contents))?;
        progress::say(format_args!("the sample graphs are in {}, with their credits", self.folder.display()));
        Ok(())
    }
}
