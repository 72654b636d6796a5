//! Runs a plan, with the operators that its physical plan names.
//!
//! `executor` walks the plan. An operator asks for its inputs through a [`Context`], and so no part
//! of this module imports one that imports it.

mod accumulate;
mod append;
mod check;
mod checkpoints;
mod context;
mod cycles;
mod destination;
mod distributed;
mod encoding;
mod environment;
mod executor;
mod fixpoint;
mod journal;
pub(crate) mod kernels;
mod keys;
mod lanes;
mod loops;
mod memo;
mod origins;
mod partition;
mod passes;
mod peers;
mod profile;
mod random;
pub(crate) mod reduce;
mod relation;
mod remove;
mod routing;
mod rows;
mod runs;
mod scalars;
mod segmented;
mod select;
mod sharded;
mod single_row;
pub(crate) mod sort;
mod source;
mod tasks;
#[cfg(test)]
mod tests;
mod vertex;
mod window;

pub(crate) use context::Context;
pub(crate) use destination::Destination;
pub(crate) use environment::Environment;
pub(crate) use executor::{Outcome, execute};
pub(crate) use peers::{Peers, Repeats};
pub(crate) use profile::{Event, Profile, Record};
pub use profile::{OperatorStats, Recovery, Traffic};
pub(crate) use relation::{Relation, Shape};
pub(crate) use routing::Routing;
pub(crate) use rows::device::placement;
pub(crate) use segmented::Segmented;
pub(crate) use sharded::Partition;
#[cfg(feature = "cluster")]
pub(crate) use {
    checkpoints::{Checkpoints, Snapshot},
    distributed::{Distributed, SharedOut},
    executor::{execute_at, resume_at},
    keys::scramble,
    passes::passes,
    peers::LocalJoin,
    relation::Passes,
    vertex::VertexTable,
};
