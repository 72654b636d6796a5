//! graphq runs recursive, aggregating rules on graphs, as sparse-matrix kernels.

pub mod algorithms;
pub mod bench;
mod cpu;
mod engine;
mod error;
mod exec;
mod formats;
#[cfg(feature = "gpu")]
mod gpu;
mod kernel;
mod limits;
mod monitor;
mod myrial;
mod optimize;
mod plan;
mod rules;
mod storage;
mod syntax;

pub use engine::{
    Backend, Compiled, Engine, FromRow, FromValue, Input, Options, Program, Report, SortKey, Stats, Table,
};
pub use error::{Error, ErrorKind, Result};
pub use exec::OperatorStats;
pub use formats::{
    DecimalMark, Family, Generator, Graph, GraphInfo, ReadOptions, Repeats, TextFormat, convert,
};
#[cfg(feature = "gpu")]
pub use gpu::{DeviceInfo, devices};
pub use monitor::{Monitor, Observer};
pub use optimize::Format;
pub use plan::{Signature, UserFunction};
pub use storage::{Primitive, Series, Type, Value};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;
