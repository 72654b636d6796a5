//! The kernels' drivers, and what they ask of a back end.
//!
//! A driver owns a kernel's rounds and its choice of method. A [`Backend`] supplies the steps, on
//! [`Vertices`] whose arrays may stay in its own memory. [`Kernels`] is the only way in.
//! A kernel that has only a CPU form needs nothing here: it is a module of `cpu/`.

mod backend;
pub(crate) mod counts;
mod edges;
pub(crate) mod eval;
pub(crate) mod intersect;
pub(crate) mod lanes;
pub(crate) mod level_sizes;
pub(crate) mod pointers;
pub(crate) mod propagate;
pub(crate) mod relational;
pub(crate) mod simd;
pub(crate) mod sketch;
mod spmv;
pub(crate) mod sum;
pub(crate) mod topological;
mod vertex_map;
mod vertices;

#[cfg(any(feature = "cluster", feature = "gpu"))]
pub(crate) use backend::LOCAL_RANK;
pub(crate) use backend::{Backend, Done, Kernels, Ran};
pub(crate) use edges::Edges;
pub(crate) use intersect::IntersectSteps;
pub(crate) use spmv::SpmvSteps;
pub(crate) use vertex_map::{VertexMap, VertexSteps};
#[cfg(feature = "gpu")]
pub(crate) use vertices::DeviceCopy;
pub(crate) use vertices::{Array, Presence, Resident, Vertices, coded};
