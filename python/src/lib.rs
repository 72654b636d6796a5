//! `graphq._native`: the library's types for the Python package, which wraps each of them.

mod callbacks;
mod data;
mod derive;
mod draw;
mod engine;
mod error;
mod graph;
mod job;
mod options;
mod pickle;
mod program;
mod series;
mod table;
mod times;

/// It keeps freed vertex arrays for the next pass, where the system's allocator faults them in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        data::{Chunks, arrow_columns, arrow_stream},
        derive::Derive,
        draw::Picture,
        engine::{Engine, Report},
        graph::Graph,
        job::Job,
        pickle::{packed_columns, unpacked_table},
        program::{algorithms, outline},
        series::Series,
        table::Table,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs a command line. `command` is how to start this program again.
    #[pyfunction]
    fn main(py: Python<'_>, command: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| graphq::cli::main_within(command, arguments))
    }
}
