//! Data in memory: columns, segments, graphs and id dictionaries.
//!
//! Everything here is immutable and cheap to clone. A nested list is offsets plus flat
//! columns, so a list column, a string column and a CSR matrix all stand on [`Segments`].

mod batch;
mod batch_builder;
mod bitmap;
mod buffer;
mod column;
mod column_spool;
mod column_writer;
mod counting_sort;
pub(crate) mod decimal;
mod deferred;
pub(crate) mod graph;
mod key_table;
mod lanes;
mod literal;
mod native;
mod runs;
mod segments;
mod series;
mod sets;
mod strings;
pub(crate) mod time;
mod types;
mod unmap;
mod value;
mod workspace;

pub(crate) use batch::Batch;
pub(crate) use batch_builder::BatchBuilder;
pub(crate) use bitmap::Bitmap;
#[cfg(feature = "gpu")]
pub(crate) use buffer::append_pieces;
pub(crate) use buffer::{Buffer, large_vec, zeroed_vec};
pub(crate) use column::{Codes, Column, DictionaryColumn, Number, positions, with_number};
pub(crate) use column_spool::ColumnSpool;
pub(crate) use column_writer::ColumnWriter;
pub(crate) use counting_sort::{counting_sort, counting_sort_into};
pub(crate) use deferred::Deferred;
pub(crate) use graph::{Csr, Dictionary, Facts, Graph, Side, Weights, each_kind, map_weights};
pub(crate) use key_table::KeyTable;
pub(crate) use lanes::Axes;
pub(crate) use segments::Segments;
pub use series::{Primitive, Series};
pub(crate) use sets::{position_or_push, sorted_set};
pub(crate) use strings::{Strings, StringsBuilder};
pub use types::Type;
pub use value::Value;
pub(crate) use workspace::{ArrayWriter, Workspace};
