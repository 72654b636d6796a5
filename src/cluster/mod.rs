//! One plan on several machines.
//!
//! Every worker runs the whole plan on its partition of each relation, and they exchange rows in rounds of
//! all-to-all messages. Each row lives on exactly one worker, except that all compute the relations of a few
//! rows. The workers read their inputs and write their results where they may. Otherwise the client partitions
//! and gathers them. It also runs the operators that need files or all rows in order.

mod assignment;
mod client;
mod delivery;
mod describe;
#[cfg(any(test, fuzzing))]
mod examine;
mod graph_cache;
mod load;
mod local_graph;
mod net;
mod node;
mod owners;
mod partitioning;
mod ranges;
mod server;
mod shard;
mod views;
mod wire;

use std::ffi::OsString;
use std::num::NonZeroUsize;

pub(crate) use client::{CheckpointPolicy, Client};
pub(crate) use client::{Delegated, GraphInParts, TableInParts};
#[cfg(fuzzing)]
pub use examine::{examine_message, sound_messages};
pub use net::ClusterKey;
pub(crate) use server::Server;
pub(crate) use wire::{Settings, TableOutput, TableTarget, is_distributable};

use crate::error::{Error, ErrorKind};

/// The workers that an [`Engine`](crate::Engine) runs its programs on.
#[derive(Clone)]
#[non_exhaustive]
pub enum Cluster {
    /// Processes on this machine, which start with the first run and end with the engine.
    Local {
        /// How many.
        nodes: NonZeroUsize,
        /// What starts the `graphq` command: a program, and any arguments that must come first.
        command: Vec<OsString>,
    },
    /// Workers that are already listening.
    Remote {
        /// Each is `HOST:PORT`, and the workers must reach one another by it too.
        addresses: Vec<String>,
        /// The key that the workers were started with.
        key: ClusterKey,
    },
}

impl Cluster {
    fn nodes(&self) -> usize {
        match self {
            Self::Local { nodes, .. } => nodes.get(),
            Self::Remote { addresses, .. } => addresses.len(),
        }
    }
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Cluster, message)
}

/// What errors call a worker.
fn node_name(index: usize, address: &str) -> String {
    format!("node {} ({address})", index + 1)
}
