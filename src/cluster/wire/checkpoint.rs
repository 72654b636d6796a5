//! What the client and the workers say about checkpoints.
//!
//! Workers write the rows. Only the client holds the [`Manifest`] that gives them a meaning, and only once
//! every worker has reported its part. So no run can come upon a partial checkpoint, or that of another job.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::storage::Type;

/// How one attempt at a query checkpoints, and where it starts.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::cluster) struct Checkpointing {
    pub folder: JobFolder,
    pub attempt: u64,
    pub interval: Duration,
    pub latest: Option<Manifest>,
}

/// The folder of one query's checkpoints. Its random name shows that all in it is that query's.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::cluster) struct JobFolder {
    pub location: PathBuf,
    pub job: u128,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::cluster) struct Manifest {
    pub entries: Vec<Entry>,
    /// The rows of each table of the entries in turn, with one list for each pass of a table that has passes.
    pub rows: Vec<Vec<Piece>>,
}

/// The relations of one node of the plan.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::cluster) struct Entry {
    pub node: usize,
    /// The node is a running loop, and these are its variables.
    pub is_running: bool,
    pub tables: Vec<TableOutline>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::cluster) struct TableOutline {
    pub schema: Vec<Type>,
    /// The passes that it keeps, and those that it has discarded.
    pub passes: Option<(Vec<i32>, Option<RangeInclusive<i32>>)>,
}

/// Some [`PackedRows`](super::PackedRows) in a file. They have plain ids, so any worker can read them.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::cluster) struct Piece {
    pub file: FileId,
    pub bytes: Range<u64>,
    pub rows: u64,
    pub checksum: u32,
}

/// No two files of a job share one, so a worker that was given up for lost can overwrite nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::cluster) struct FileId {
    pub attempt: u64,
    pub worker: usize,
    pub number: u64,
}

/// One worker's part of a checkpoint.
#[derive(Serialize, Deserialize)]
pub(in crate::cluster) struct SavedPart {
    /// Each new file and its size, even if the part is incomplete.
    pub written: Vec<(FileId, u64)>,
    pub manifest: Result<Manifest>,
}

/// The client's answer to the parts of a checkpoint.
#[derive(Serialize, Deserialize)]
pub(in crate::cluster) struct Verdict {
    pub is_committed: bool,
    /// This worker's share of the files to remove.
    pub obsolete: Vec<FileId>,
}

impl JobFolder {
    pub fn path(&self) -> PathBuf {
        self.location.join(format!("graphq-checkpoint-{:032x}", self.job))
    }
}

impl FileId {
    pub fn name(self) -> String {
        format!("{}-{}-{}.rows", self.attempt, self.worker, self.number)
    }
}
