//! Writing a table as a folder of parts, from one process or several.
//!
//! The parts are first staged under hidden names. Once all are there they are renamed, and only then are those of
//! the folder's earlier result removed. So a failure loses nothing, and a reader can tell a mixture by its names.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use super::names::PartName;
use super::walk::is_hidden;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::ending::{Compression, Ending, plain_extension};
use crate::formats::{Folder, write_table};
use crate::limits::batch_bytes;
use crate::monitor::Monitor;
use crate::storage::{Batch, Type};

/// S3 renames an object by copying it, which must end within a request's timeout.
const PART_BYTES: usize = 256 << 20;

/// One writing of a folder.
#[derive(Clone)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct PartsOutput {
    pub location: PathBuf,
    run: u64,
}

impl PartsOutput {
    /// Whether an output's name asks for a folder of parts, by ending in a slash.
    pub fn is_named_by(path: &Path) -> bool {
        path.to_string_lossy().ends_with(std::path::is_separator)
    }

    pub fn new(location: &Path) -> Result<Self> {
        let output = Self { location: location.into(), run: RandomState::new().hash_one(location) };
        output.ending().map(|_| output)
    }

    /// The folder's own ending names the format of its parts.
    fn ending(&self) -> Result<String> {
        let compression = Compression::of(&self.location).map_or("", Compression::suffix);
        match Ending::of_output(&self.location)? {
            Ending::Other if cfg!(feature = "parquet") && compression.is_empty() => Ok("parquet".into()),
            Ending::Other => Ok(format!("tsv{compression}")),
            ending if ending.is_columnar() || matches!(ending, Ending::Csv | Ending::Tsv) => {
                Ok(plain_extension(&self.location) + compression)
            }
            _ => Err(Error::data("this format is not written in parts").in_file(&self.location).with_help(
                "leave out the slash, or end the folder's name in .parquet, .arrow, .csv or .tsv",
            )),
        }
    }

    /// Refuses a folder with files that are no parts of an earlier result, as they would be read with this one.
    pub fn check(&self, folder: &Folder) -> Result<()> {
        let is_foreign = |name: &String| !is_hidden(name) && PartName::parse(name).is_none();
        let Some(name) = folder.list()?.into_iter().find(is_foreign) else { return Ok(()) };
        Err(Error::new(ErrorKind::Io, format!("this folder has `{name}`, which is no part of a result"))
            .in_file(&self.location)
            .with_help("name a new folder, or one that only has an earlier result"))
    }

    /// How many parts these rows make. No rows make one too, which has the columns.
    pub fn count(rows: &Batch) -> usize {
        batch_bytes(rows).div_ceil(PART_BYTES).max(1)
    }

    /// Writes some rows as the parts from `first` on, of `count` in all.
    pub fn stage(
        &self,
        folder: &Folder,
        schema: (&[String], &[Type]),
        rows: &Batch,
        (first, count): (usize, usize),
        monitor: &Monitor,
    ) -> Result<()> {
        let own = Self::count(rows);
        (0..own).try_for_each(|at| {
            let part = PartName { index: first + at, count, run: self.run, ending: self.ending()? };
            folder.write(&part.staged(), |staged| {
                // A writer tells the format by the name.
                let named = staged.with_file_name(part.to_string());
                let rows = rows.slice(rows.rows * at / own..rows.rows * (at + 1) / own);
                write_table(&named, schema, &rows, monitor)
                    .map_err(|it| it.renaming(&named, &self.location))?;
                Ok(std::fs::rename(named, staged)?)
            })
        })
    }

    /// Stages an empty file, by which `count` processes can tell that they write to the same folder.
    #[cfg(feature = "cluster")]
    pub fn probe(&self, folder: &Folder, index: usize, count: usize) -> Result<()> {
        folder.write(&self.probe_name(index, count), |path| crate::formats::write_file(path, ""))
    }

    #[cfg(feature = "cluster")]
    pub fn remove_probe(&self, folder: &Folder, index: usize, count: usize) -> Result<()> {
        folder.remove(&self.probe_name(index, count))
    }

    #[cfg(feature = "cluster")]
    fn probe_name(&self, index: usize, count: usize) -> String {
        PartName { index, count, run: self.run, ending: "probe".into() }.staged()
    }

    /// The parts that have yet to be published. Fails unless all the others have been.
    pub fn staged(&self, folder: &Folder) -> Result<Vec<PartName>> {
        let [staged, mut all] = self.staged_and_published(folder)?;
        all.extend(staged.clone());
        all.sort_by_key(|part| part.index);
        all.dedup();
        if all.is_empty() || PartName::require_whole(&all).is_err() {
            let error = Error::new(ErrorKind::Io, "some parts that were written are not in this folder");
            return Err(error.in_file(&self.location).with_help("does another job write to it?"));
        }
        Ok(staged)
    }

    fn staged_and_published(&self, folder: &Folder) -> Result<[Vec<PartName>; 2]> {
        let names = folder.list()?;
        let own = |parse: fn(&str) -> Option<PartName>| {
            names.iter().filter_map(|name| parse(name)).filter(|part| part.run == self.run).collect()
        };
        Ok([own(PartName::parse_staged), own(PartName::parse)])
    }

    /// Gives staged parts their own names.
    pub fn publish(folder: &Folder, parts: impl IntoIterator<Item = PartName>) -> Result<()> {
        parts.into_iter().try_for_each(|part| folder.rename(&part.staged(), &part.to_string()))
    }

    /// Removes the earlier result, and what failed jobs have staged.
    pub fn remove_others(&self, folder: &Folder) -> Result<()> {
        let is_other = |name: &String| {
            PartName::parse(name)
                .or_else(|| PartName::parse_staged(name))
                .is_some_and(|it| it.run != self.run)
        };
        folder.list()?.into_iter().filter(is_other).try_for_each(|name| folder.remove(&name))?;
        folder.remove_temporaries()
    }

    /// Removes this result, unless all of it is published: the earlier one may then be gone.
    pub fn discard(&self, folder: &Folder) -> Result<()> {
        let [staged, published] = self.staged_and_published(folder)?;
        let published = published.iter().filter(|_| !staged.is_empty()).map(PartName::to_string);
        published.chain(staged.iter().map(PartName::staged)).try_for_each(|name| folder.remove(&name))
    }
}
