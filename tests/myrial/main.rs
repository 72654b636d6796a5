//! MyriaL, through the library.

mod errors;
#[cfg(feature = "parquet")]
mod files;
mod language;
mod loops;
#[path = "../common/spelled.rs"]
mod spelled;
mod support;
