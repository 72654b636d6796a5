//! A folder that keeps relations between runs, as a Parquet file for each.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::output::temporary_names;
use super::{ColumnFile, Transaction, write_table};
use crate::error::{Error, Result, counted};
use crate::monitor::Monitor;
use crate::storage::{Batch, Type};

/// A name, the names and types of the columns, and the rows.
type Relation = (Arc<str>, Vec<String>, Vec<Type>, Batch);

const ENDING: &str = ".parquet";

#[derive(Clone, Copy)]
pub(crate) struct Store<'a>(pub &'a Path);

impl Store<'_> {
    /// Every character that could mean something to a file system is escaped, so the file is in
    /// the folder, and no two names share one.
    pub fn file_of(self, relation: &str) -> PathBuf {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b':');
        self.0.join(utf8_percent_encode(relation, ESCAPED).to_string().replace(':', ".") + ENDING)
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

    /// Adds relations to a transaction.
    pub fn write(
        self,
        relations: &[Relation],
        transaction: &mut Transaction,
        monitor: &Monitor,
    ) -> Result<()> {
        transaction.make_folder(self.0)?;
        // The file system may ignore letter case, so the new names are first tried out in an empty folder.
        let trial =
            temporary_names().tempdir_in(self.0).map_err(|error| Error::from(error).in_file(self.0))?;
        let trial = Store(trial.path());
        for (relation, names, types, rows) in relations {
            let (tried, file) = (trial.file_of(relation), self.file_of(relation));
            let try_name = || trial.holds(&tried).and_then(|_| Ok(std::fs::write(&tried, "")?));
            try_name().map_err(|error| error.renaming(&tried, &file))?;
            if self.holds(&file)? && file.is_dir() {
                return Err(Error::from(std::io::Error::from(std::io::ErrorKind::IsADirectory)).in_file(file));
            }
            transaction.store(&file, |path| write_table(path, (names, types), rows, monitor))?;
            transaction
                .then_note(monitor, format!("stored {} in {}", counted(rows.rows, "row"), file.display()));
        }
        Ok(())
    }
}
