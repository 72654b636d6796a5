//! Every test that uses graphq from outside. They are one binary, so that a change is linked only once.

mod cli;
mod closure;
mod cluster;
mod collections;
mod common;
mod convert;
mod draw;
mod explain;
mod gpu;
mod hostile;
mod layers;
mod library;
mod manual;
mod myrial;
mod properties;
mod rules;
mod s3;
