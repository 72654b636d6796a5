//! `x[target] ⊕= term(x[source], edge)`, from seeds to a fixpoint.
//!
//! The driver reads the term's algebra and the graph's facts, picks a [`Method`], and has a back
//! end run its rounds in batches. Between batches it looks for cancellation and divergence.
//! On a cluster, every machine does so on its own rows, with an [`Exchange`] between the rounds.

mod backend;
mod bounds;
mod chain;
mod choose;
mod demand;
mod driver;
mod exchange;
mod interval;
mod method;
mod seeds;

pub(crate) use backend::{Among, Domain, Gain, Job, Progress, PropagateSteps, Propagation, Stop};
pub(crate) use bounds::Bounds;
pub(crate) use demand::{Demand, Sums};
pub(crate) use driver::{method, with_job};
pub(crate) use exchange::{Exchange, Findings, LevelSize, Message, Status, VertexSet};
pub(crate) use interval::Interval;
pub(crate) use method::{
    Buckets, Cycles, Depths, Method, PULL_EDGE_SHARE, PUSH_VERTEX_SHARE, Scale, WholeSums,
};
pub(crate) use seeds::Seeds;
