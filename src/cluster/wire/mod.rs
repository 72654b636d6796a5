//! What the client and the workers say to one another.

mod checkpoint;
mod encoding;
mod parts;
mod plan;
mod rows;
mod table;

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use self::checkpoint::{
    Checkpointing, Entry, FileId, JobFolder, Manifest, Piece, SavedPart, TableOutline, Verdict,
};
pub(super) use self::encoding::{decode, encode};
pub(super) use self::parts::{GraphSummary, Loaded, PartsReply, PartsRequest, PartsSource};
pub(crate) use self::parts::{TableOutput, TableTarget};
pub(crate) use self::plan::is_distributable;
pub(super) use self::plan::{PackedPlan, UnpackedPlan, needs_client, restore_source};
pub(super) use self::rows::{PackedColumn, PackedRows};
pub(super) use self::table::{PackedTable, nth_slice};
use crate::error::Error;
use crate::exec::{Record, Traffic};
use crate::storage::{Type, Value};

/// The first message on a link to a worker.
#[derive(Serialize, Deserialize)]
pub(super) enum Hello {
    /// Asks it to be worker `id`, among the workers at these addresses.
    Client { id: WorkerId, addresses: Vec<String>, settings: Settings },
    /// Worker `from` of the same session.
    Peer { id: WorkerId, from: usize },
}

/// A worker's place in one client's session.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct WorkerId {
    pub session: u128,
    pub index: usize,
}

/// The hardware that each worker is to use.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub threads: Option<NonZeroUsize>,
    pub memory: Option<u64>,
    pub specialize: bool,
    /// `None` leaves the choice to the worker.
    pub gpu: Option<bool>,
    pub device: Option<usize>,
}

/// The SHA-256 of all the messages that carry a worker's rows, or their weights.
pub(super) type Digest = [u8; 32];

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Every worker knows its id, so they can now connect to one another.
    Connect,
    /// Asks whether the worker may use a location. One that the client has started takes it as a grant.
    Allow(PathBuf),
    /// Names the worker's vertices and their rows, which follow if it answers [`Reply::Missing`].
    Graph(Option<Digest>),
    /// The same for the weights of those rows.
    Weights(Option<Digest>),
    /// The client is done, and the graph may be kept for the next.
    Leave,
    /// The worker's part of a table that the next query reads. Its pieces follow, and no reply.
    Table {
        name: Arc<str>,
        schema: Vec<Type>,
        pieces: usize,
    },
    Query {
        plan: PackedPlan,
        parameters: Vec<(Arc<str>, Value)>,
        declared: Vec<RangeInclusive<i64>>,
        outputs: Vec<TableOutput>,
    },
    Parts(PartsRequest),
    /// Has the next query take checkpoints. There is no reply.
    Checkpoint(Checkpointing),
    /// Removes the checkpoints of a query that has ended.
    Discard(JobFolder),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Ready,
    Missing,
    Parts(PartsReply),
    /// For the user, at any time. It answers nothing.
    Note(String),
    /// This worker's part of the inputs of a node for the client to run. It answers with a
    /// part of the result, or with `None` if that failed.
    Evaluate {
        node: usize,
        inputs: Vec<PackedTable>,
    },
    /// This worker's part of a checkpoint. The client answers with a [`Verdict`].
    Saved(SavedPart),
    Done {
        roots: Vec<PackedTable>,
        /// Each with the position of its node.
        records: Vec<(usize, Record)>,
        traffic: Traffic,
    },
    /// The query failed on every worker, and they can take another.
    Failed(Error),
    /// The session cannot go on.
    Broken(Error),
}

pub(super) fn malformed() -> Error {
    super::failure("a message between nodes made no sense").with_help("install the same build everywhere")
}
