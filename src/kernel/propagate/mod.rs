//! `x[target] ⊕= term(x[source], edge)`, from seeds to a fixpoint.
//!
//! The driver reads the term's algebra and the graph's facts, picks a [`Method`], and has a back
//! end run its rounds in batches. Between batches it looks for cancellation and divergence.

mod backend;
mod bounds;
mod chain;
mod choose;
mod driver;
mod interval;
mod method;
mod seeds;

pub(crate) use backend::{Domain, Job, Progress, PropagateSteps, Propagation};
pub(crate) use bounds::Bounds;
pub(crate) use driver::{UNDECIDED, method};
#[cfg(feature = "cluster")]
pub(crate) use driver::{median_weight, method_on};
pub(crate) use interval::Interval;
pub(crate) use method::{Buckets, Direction, Ladder, Method, Scale, WholeSums};
pub(crate) use seeds::Seeds;
