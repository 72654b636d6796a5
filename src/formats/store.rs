//! A folder that keeps relations between runs, as a Parquet file for each.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{ColumnFile, write_table};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::Batch;

const ENDING: &str = ".parquet";

#[derive(Clone, Copy)]
pub(crate) struct Store<'a>(pub &'a Path);

/// Relations that are written in full, and not yet visible. Dropping this discards them.
pub(crate) struct Staged {
    /// Inside the store, so that a rename is atomic.
    folder: TempDir,
    /// Each file, and the one that it is to replace.
    moves: Vec<(PathBuf, PathBuf)>,
}

impl Store<'_> {
    /// Every character that could mean something to a file system is escaped, so the file is in
    /// the folder, and no two names share one.
    pub fn file_of(self, relation: &str) -> PathBuf {
        let spell = |byte: u8| match byte {
            b':' => ".".to_owned(),
            b'_' | b'-' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        self.0.join(relation.bytes().map(spell).collect::<String>() + ENDING)
    }

    pub fn open(self, relation: &str) -> Result<Option<ColumnFile>> {
        let file = self.file_of(relation);
        if self.holds(&file)? { ColumnFile::open(&file, true) } else { Ok(None) }
    }

    /// Where a file system ignores letter case, another relation's file may answer to the name.
    fn holds(self, file: &Path) -> Result<bool> {
        if !file.try_exists().map_err(|error| Error::from(error).in_file(file))? {
            return Ok(false);
        }
        let mut entries = std::fs::read_dir(self.0).map_err(|error| Error::from(error).in_file(self.0))?;
        if entries.any(|entry| entry.is_ok_and(|entry| entry.path() == file)) {
            return Ok(true);
        }
        Err(Error::data("this file system cannot tell the name from one that differs in letter case")
            .in_file(file))
    }

    /// The relations with plain names, for a message.
    pub fn names(self) -> Vec<String> {
        let files = std::fs::read_dir(self.0).into_iter().flatten().flatten();
        let name = |file: std::fs::DirEntry| {
            Some(file.file_name().to_str()?.strip_suffix(ENDING)?.replace('.', ":"))
        };
        files.filter_map(name).filter(|name| !name.contains('%')).collect()
    }

    /// Writes relations, each a name, its columns' names and its rows.
    pub fn stage(self, relations: &[(&str, &[String], &Batch)], monitor: &Monitor) -> Result<Staged> {
        let folder = std::fs::create_dir_all(self.0)
            .and_then(|()| tempfile::Builder::new().prefix(".graphq-").tempdir_in(self.0))
            .map_err(|error| Error::from(error).in_file(self.0))?;
        let mut moves = Vec::new();
        for &(relation, names, rows) in relations {
            let (file, target) = (Store(folder.path()).file_of(relation), self.file_of(relation));
            Store(folder.path()).holds(&file)?;
            if self.holds(&target)? && target.is_dir() {
                return Err(
                    Error::from(std::io::Error::from(std::io::ErrorKind::IsADirectory)).in_file(target)
                );
            }
            write_table(&file, names, rows, monitor)?;
            if let Ok(old) = target.metadata() {
                std::fs::set_permissions(&file, old.permissions())?;
            }
            moves.push((file, target));
        }
        Ok(Staged { folder, moves })
    }
}

impl Staged {
    /// A rename replaces a symbolic link rather than following it out of the folder.
    pub fn commit(self) -> Result<()> {
        for (file, target) in &self.moves {
            std::fs::rename(file, target).map_err(|error| Error::from(error).in_file(target))?;
        }
        Ok(self.folder.close()?)
    }
}
