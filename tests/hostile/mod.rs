//! Input that is far too large, that tries to be more than text, or that would cost the user a file.
#![cfg(all(feature = "cli", feature = "parquet", target_os = "linux"))]

mod files;
mod findings;
mod limits;
mod text;
