//! Noticing that a mapped file has been written into, as `cp` does to its target.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};

/// An open file as it was found. Renaming another over it changes nothing here.
pub(in crate::formats) struct Stamp {
    file: File,
    name: PathBuf,
    state: (u64, Option<SystemTime>),
}

impl Stamp {
    pub fn of(file: &File, name: &Path) -> Result<Self> {
        Ok(Self { file: file.try_clone()?, name: name.into(), state: state(file)? })
    }

    pub fn check(&self) -> Result<()> {
        if state(&self.file)? == self.state {
            return Ok(());
        }
        let help = "open it again; to replace a file that is in use, write another and rename that";
        Err(Error::data("this file was changed while it was open").in_file(&self.name).with_help(help))
    }
}

fn state(file: &File) -> Result<(u64, Option<SystemTime>)> {
    Ok(file.metadata().map(|found| (found.len(), found.modified().ok()))?)
}
