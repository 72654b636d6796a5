//! The collections API, against plain Rust iterators and by its printed plans.

mod examples;
mod flattening;
mod joins;
mod lists;
mod nodes;
mod pipelines;
mod random;
mod rewriting;
mod sources;
mod support;
mod times;
