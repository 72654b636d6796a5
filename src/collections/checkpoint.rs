//! Lists that are saved in a file, so that later runs need not compute them.

use std::path::PathBuf;
use std::time::Duration;

use super::data::Flat;
use super::list::List;
use super::source::Source;
use super::term::Kind;
use crate::error::Result;
use crate::formats::{self, DecimalMark, ReadOptions};
use crate::monitor::Monitor;
use crate::storage::Batch;

/// A local file for [`List::checkpoint`], in the table format that its ending names.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    path: PathBuf,
    lifetime: Option<Duration>,
}

impl Checkpoint {
    /// One that is good for as long as its file exists.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), lifetime: None }
    }

    /// One that is computed and written again once its file is this old.
    pub fn expiring_after(self, lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// The file, if it is there and has not expired.
    pub(super) fn saved(&self) -> Option<Source> {
        let age = self.path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        let options =
            ReadOptions { header: Some(true), decimal: Some(DecimalMark::Point), ..Default::default() };
        self.lifetime.is_none_or(|lifetime| age < lifetime).then(|| Source::File(self.path.clone(), options))
    }

    pub(super) fn save(&self, names: &[String], rows: &Batch, monitor: &Monitor) -> Result<()> {
        formats::write_table(&self.path, names, rows, monitor)
    }
}

impl<T: Flat> List<T> {
    /// The same list. If the checkpoint is good, it is read from there, and nothing that it was made
    /// from is read or computed. Otherwise a run that succeeds writes it there.
    ///
    /// The file does not record which query wrote it: delete it when the query or its inputs change.
    pub fn checkpoint(&self, checkpoint: Checkpoint) -> Self {
        Self::of(Kind::Checkpoint(checkpoint, T::SHAPE).of([self.term.clone()]))
    }
}
