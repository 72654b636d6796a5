//! What is said of the inputs that workers read, and the outputs that they write.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::attempt::Decline;
use crate::cluster::ranges::Ranges;
use crate::formats::{Fate, PartsOutput, ReadOptions, Reading};
use crate::message::Interface;
use crate::storage::{Facts, Type, Value};

/// Every worker gets the same one, and they answer it together.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::cluster) enum PartsRequest {
    /// Reads a table for the next query, or else replaces the workers' graph.
    Load(Box<PartsSource>, Option<TableTarget>),
    /// Asks which of these ids are vertices.
    Find(Vec<Value>),
    /// Asks whether all the workers can write to one folder, and whether it is free for a result.
    Probe(PartsOutput),
    Finish(PartsOutput, Fate),
}

#[derive(Serialize, Deserialize)]
pub(in crate::cluster) enum PartsReply {
    Loaded {
        loaded: Loaded,
        listings: Vec<u64>,
        notes: Vec<String>,
    },
    Found(Vec<bool>),
    Done,
    /// Nothing is wrong, but the client must do this itself.
    Declined(Decline),
}

#[derive(Serialize, Deserialize)]
pub(in crate::cluster) enum Loaded {
    Graph {
        summary: Box<GraphSummary>,
        ranges: Box<Ranges>,
    },
    /// With the number of rows that repeated another.
    Table {
        merged: usize,
    },
}

/// The table that an input fills.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TableTarget {
    /// The name under which the plan scans it.
    pub scan: Arc<str>,
    pub names: Vec<String>,
    pub types: Vec<Type>,
    pub is_multiset: bool,
    /// Whether equal rows of a set are one row, with no need to keep count.
    pub may_merge: bool,
}

/// A result of a query that is written where its rows are.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TableOutput {
    /// Its position among the plan's roots.
    pub root: usize,
    pub names: Vec<String>,
    pub types: Vec<Type>,
    pub parts: PartsOutput,
}

/// All that it takes to read an input, on any number of workers.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::cluster) struct PartsSource {
    pub path: PathBuf,
    pub options: ReadOptions,
    /// The digests of the input's files and of any vertex list's, if the client sees them or they were read before.
    pub listings: Option<Vec<u64>>,
    /// Keys the hashes of edges. It is drawn at random, and so also tells this input from any other.
    pub seed: u64,
    /// In whose terms notes are worded.
    pub interface: Interface,
}

/// What the client knows of a graph that it does not hold. It does not depend on the number of workers.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::cluster) struct GraphSummary {
    pub reading: Reading,
    pub facts: Facts,
    pub vertices: usize,
    pub id_type: Type,
    /// The least id and the greatest, unless there is none.
    pub extremes: Option<[Value; 2]>,
    /// The types that hold every weight exactly.
    pub weight_types: Vec<Type>,
    pub had_repeats: bool,
    /// Of all the edges, to tell whether loading them again gives the same.
    pub checksum: u64,
}
