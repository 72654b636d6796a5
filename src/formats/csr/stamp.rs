//! Noticing that a mapped file has been written into, as `cp` does to its target.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use memmap2::Mmap;

use super::header::HEADER_BYTES;
use crate::error::{Error, Result};

/// A mapped file as it was found. Renaming another over it changes nothing here.
pub(in crate::formats) struct Stamp {
    file: File,
    name: PathBuf,
    state: (u64, Option<SystemTime>),
    map: Arc<Mmap>,
    /// It has every checksum, so it shows another graph even if the length and the time do not.
    header: Vec<u8>,
}

impl Stamp {
    pub fn of(file: &File, name: &Path) -> Result<Self> {
        let state = state(file)?;
        // SAFETY: graphq replaces a file and never writes into one. The stamp tells if another program has.
        let map = Arc::new(unsafe { Mmap::map(file) }?);
        let header = map[..HEADER_BYTES.min(map.len())].to_vec();
        Ok(Self { file: file.try_clone()?, name: name.into(), state, map, header })
    }

    pub fn map(&self) -> &Arc<Mmap> {
        &self.map
    }

    pub fn check(&self) -> Result<()> {
        if state(&self.file)? == self.state && self.map.starts_with(&self.header) {
            return Ok(());
        }
        let help = "open it again; to replace a file that is in use, write another and rename that";
        Err(Error::data("this file was changed while it was open").in_file(&self.name).with_help(help))
    }
}

fn state(file: &File) -> Result<(u64, Option<SystemTime>)> {
    Ok(file.metadata().map(|found| (found.len(), found.modified().ok()))?)
}
