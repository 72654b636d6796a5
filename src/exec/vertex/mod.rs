//! Selects and reductions on vertex arrays, which run on whichever device holds the arrays.

mod argmin;
mod links;
mod query;
mod reduce;
mod scatter;
mod table;

pub(super) use query::{VertexQuery, map};
pub(super) use reduce::{fold, ids_among, merge};
pub(super) use scatter::scatter;
pub(crate) use table::VertexTable;
pub(super) use table::{VertexRows, are_few};
