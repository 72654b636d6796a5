//! Lists that are saved in a file, so that later runs need not compute them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::data::Flat;
use super::fingerprint::fingerprint;
use super::list::List;
use super::term::{Kind, Term};
use crate::error::Result;
use crate::formats::BoundGraph;

/// Where [`List::checkpoint`] keeps lists, and for how long.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    folder: PathBuf,
    lifetime: Option<Duration>,
    pub(super) version: Option<String>,
}

impl Checkpoint {
    /// A local folder, which gets a file for each list that is saved. Nothing ever deletes those.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), lifetime: None, version: None }
    }

    /// Has a list computed again once its file is this old.
    pub fn expiring_after(self, lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// Stands for what graphq cannot watch for changes: the values that a plain closure captures, and
    /// remote files. A list that is made from those needs a version, and is computed again for a new one.
    pub fn version(self, version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), ..self }
    }

    /// The file of the list that `term` saves.
    pub(super) fn file(&self, term: &Term, graph: Option<&dyn BoundGraph>) -> Result<PathBuf> {
        let fingerprint = fingerprint(term, self.version.is_some(), graph)?;
        let ending = if cfg!(feature = "parquet") { "parquet" } else { "tsv" };
        Ok(self.folder.join(format!("{fingerprint:016x}.{ending}")))
    }

    /// Whether the file is there and has not expired.
    pub(super) fn is_saved(&self, file: &Path) -> bool {
        let age =
            file.metadata().and_then(|found| found.modified()).map(|at| at.elapsed().unwrap_or_default());
        age.is_ok_and(|age| self.lifetime.is_none_or(|lifetime| age < lifetime))
    }
}

impl<T: Flat> List<T> {
    /// The same list, which a run that succeeds saves. Later runs read that, and compute nothing that the
    /// list is made from, until it expires or the query, its data or its files change.
    pub fn checkpoint(&self, checkpoint: Checkpoint) -> Self {
        Self::of(Kind::Checkpoint(checkpoint, T::SHAPE).of([self.term.clone()]))
    }
}
