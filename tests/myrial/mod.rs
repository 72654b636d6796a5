//! MyriaL, through the library.

mod errors;
#[cfg(feature = "parquet")]
mod files;
mod language;
mod loops;
mod nulls;
mod support;
mod types;
