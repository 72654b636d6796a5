//! Typed, lazy queries over nested lists.
//!
//! A [`List`] reads like an iterator, but its closures take and return *queries*, and run once,
//! to describe the work. [`Engine::collect`](crate::Engine::collect) compiles the whole description
//! to flat operators on columns, and gives the answer as nested Rust values.
//!
//! ```
//! use graphq::{Engine, collections::List};
//!
//! let rows = List::<Vec<i64>>::from(vec![vec![3, 1, 2], vec![], vec![5]]);
//! let shares = rows.map(|row| (row.sum(), row.sorted().map(|x| x * 10)));
//! assert_eq!(Engine::new().collect(shares)?, [(6, vec![10, 20, 30]), (0, vec![]), (5, vec![50])]);
//! # Ok::<(), graphq::Error>(())
//! ```
//!
//! | Value | Its query, [`Q<T>`] |
//! |---|---|
//! | `bool`, `i32`, `i64`, `f32`, `f64`, `String` | [`Scalar<T>`] |
//! | A [`Time`], a `SignedDuration`, a [`Fixed`] decimal | [`Scalar<T>`] |
//! | `Vec<T>` | [`List<T>`] |
//! | `Option<T>` | [`Maybe<T>`] |
//! | A tuple | A tuple of queries |
//! | A [`record!`] | A struct with the same fields, each a query |

mod checkpoint;
mod columns;
mod data;
mod fingerprint;
mod flatten;
mod graph;
mod list;
mod maybe;
mod nest;
mod nulls;
mod opaque;
mod record;
mod scalar;
mod source;
mod term;
mod times;
mod tuple;

pub use checkpoint::Checkpoint;
pub use data::{Data, Flat, Q, Query, lazy};
pub use graph::{Id, adjacency, edges, edges_with, neighbors, out_edges, vertices, vertices_with};
pub use list::List;
pub use maybe::Maybe;
pub use opaque::apply;
pub use scalar::{Additive, Atomic, Numeric, Scalar};
pub use times::{Fixed, Time};

#[doc(inline)]
pub use crate::__record as record;

pub(crate) use flatten::{Flattened, flatten};

/// What the expansion of [`record!`] needs. It is no part of the API.
#[doc(hidden)]
pub mod internal {
    pub use super::columns::{Columns, Shape};
    pub use super::term::Term;
}
