//! Parquet and Arrow files, which hold typed columns.

mod batch;
mod contents;
mod dataset;
mod edges;
mod ipc;
mod pandas;
mod parquet;
mod reader;
mod seam;
mod types;
mod write;

pub(super) use dataset::Dataset;
pub(super) use write::write;

/// The metadata key that marks a list of undirected edges.
const UNDIRECTED: &str = "graphq.undirected";
/// The key for the name of a column of numbers that a graph's input had, where no weight was chosen.
const UNREAD_COLUMN: &str = "graphq.unread-column";
/// The key that marks a list of edges whose columns after the ends are all properties.
const UNWEIGHTED: &str = "graphq.unweighted";
/// The key for what a graph's input called the weight.
const WEIGHT_NAME: &str = "graphq.weight-name";
/// The key that marks a file whose fields are nullable only if they are optional, and whose decimals have their own scale.
const EXACT_TYPES: &str = "graphq.exact-types";
