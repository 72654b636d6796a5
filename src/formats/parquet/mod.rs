//! Parquet files, through Arrow.

mod read;
mod shared_file;
mod write;

pub(super) use read::{Reader, columns};
pub(super) use write::write;

/// The metadata key that marks a list of undirected edges.
const UNDIRECTED: &str = "graphq.undirected";
