//! Parquet files, through Arrow.

mod read;
mod shared_file;
mod times;
mod write;

pub(super) use read::ParquetFile;
pub(super) use shared_file::SharedFile;
pub(super) use write::write;
