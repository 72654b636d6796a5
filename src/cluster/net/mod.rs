//! Encrypted links, and rounds of messages between all workers.

mod dataflow;
mod handshake;
mod key;
mod link;
mod mesh;

pub(super) use dataflow::silence_timely;
pub(super) use handshake::{accept, connect};
pub use key::ClusterKey;
pub(super) use key::random_id;
pub(super) use link::{Connection, Link};
pub(super) use mesh::{Mesh, is_agreed};
