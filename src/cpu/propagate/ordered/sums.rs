//! The commonest term, a value plus a weight, computed on keys without the evaluator.

use super::super::codec::{KeyCodec, Kind};
use super::super::expand::EdgeRef;
use crate::kernel::propagate::Job;
use crate::storage::{Type, Weights};

/// Whether [`add_weights`] computes the job's term.
pub(super) fn is_plain_sum(job: Job, codec: &KeyCodec) -> bool {
    codec.kind == Kind::Whole
        || job.propagate.term.adds_weight() && matches!(codec.ty, Type::Float | Type::Double)
}

/// Adds the weight of each edge to its key.
#[inline(always)]
pub(super) fn add_weights(codec: &KeyCodec, weights: &Weights, edges: &[EdgeRef], keys: &mut [u64]) {
    macro_rules! add {
        (|$entry:pat_param| $weight:expr) => {{
            let edges = keys.iter_mut().zip(edges.iter().map(|edge| edge.entry()).map(|$entry| $weight));
            match codec.kind {
                Kind::Whole => edges.for_each(|(key, weight)| *key += weight as u64),
                Kind::Float => {
                    edges.for_each(|(key, weight)| *key = codec.key_of(codec.float(*key) + weight as f32))
                }
                _ => edges.for_each(|(key, weight)| *key = codec.key_of(codec.double(*key) + weight as f64)),
            }
        }};
        ($weights:ident) => {{
            let weights = &$weights[..];
            add!(|entry| weights[entry])
        }};
    }
    match weights {
        Weights::Unit => add!(|_| 1u8),
        Weights::U8(weights) => add!(weights),
        Weights::U16(weights) => add!(weights),
        Weights::I32(weights) => add!(weights),
        Weights::I64(weights) => add!(weights),
        Weights::F32(weights) => add!(weights),
        Weights::F64(weights) => add!(weights),
    }
}
