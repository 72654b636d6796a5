//! MyriaL, through the library.

mod errors;
#[path = "../common/examples.rs"]
mod examples;
#[cfg(feature = "parquet")]
mod files;
mod language;
mod loops;
#[path = "../common/spelled.rs"]
mod spelled;
mod support;
