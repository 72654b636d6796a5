//! Files: readers, writers, the `.csr` format and graph generators.

#[cfg(feature = "cluster")]
mod allowed;
mod archive;
#[cfg(feature = "parquet")]
mod arrow;
mod batches;
mod bipartite;
mod bound_graph;
mod cast;
mod column_file;
#[cfg(feature = "parquet")]
mod columnar;
#[cfg(not(feature = "parquet"))]
#[path = "columnar/absent.rs"]
mod columnar;
mod columns;
mod compressed;
mod context;
mod convert;
mod csr;
mod decimals;
mod delimited;
mod derive;
mod direction;
mod ending;
mod folder;
mod foreign;
mod frame;
mod gather;
mod generate;
mod graph;
mod graphs;
mod ids;
mod load;
mod loader;
mod location;
mod messages;
mod optional;
mod options;
mod output;
mod parts;
mod program;
mod properties;
mod read_files;
mod retype;
#[cfg(feature = "s3")]
mod s3;
#[cfg(not(feature = "s3"))]
#[path = "s3/absent.rs"]
mod s3;
#[cfg(feature = "cluster")]
mod share;
mod source;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod text_table;
mod transaction;
mod write_table;

#[cfg(feature = "cluster")]
pub(crate) use allowed::Allowed;
pub(crate) use bound_graph::BoundGraph;
pub(crate) use column_file::ColumnFile;
use context::ReadContext;
pub use convert::convert;
pub(crate) use delimited::Delimited;
pub(crate) use derive::named_ends;
pub(crate) use ending::Ending;
pub(crate) use folder::Folder;
pub use frame::Frame;
pub(crate) use frame::read_frame;
pub use generate::{Family, Generator};
pub(crate) use generate::{Kronecker, check_scale};
#[cfg(feature = "cluster")]
pub(crate) use graph::Provenance;
pub use graph::{Graph, GraphInfo};
pub(crate) use location::Location;
pub use options::{DateOrder, DecimalMark, ReadOptions, Repeats, TextFormat};
pub use output::write_file;
pub(crate) use output::{check_folders, check_outputs};
#[cfg(feature = "cluster")]
pub(crate) use parts::Listing;
pub(crate) use parts::PartsOutput;
pub(crate) use program::read_program;
pub(crate) use properties::Named;
pub use properties::NamedColumns;
pub use read_files::ReadFiles;
pub(crate) use read_files::ReadLog;
#[cfg(feature = "cluster")]
pub(crate) use share::{GraphShare, Reading, TableShare};
pub(crate) use store::Store;
pub(crate) use table::{TableReader, TypedRows, list_edges};
pub(crate) use text::Missing;
pub(crate) use text_table::read_lines;
#[cfg(feature = "cluster")]
pub(crate) use transaction::Fate;
pub use transaction::Transaction;
pub(crate) use write_table::{write_table, write_tsv};
