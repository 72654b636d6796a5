//! Parquet files, through Arrow.

mod read;
mod shared_file;
mod write;

pub(super) use read::ParquetFile;
pub(super) use write::write;
