//! What several suites share.

pub mod examples;
#[cfg(feature = "cli")]
pub mod folder;
pub mod spelled;
