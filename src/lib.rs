//! graphq runs recursive, aggregating rules on graphs, as sparse-matrix kernels.
//!
//! An [`Engine`] runs each [`Program`] on a [`Graph`] and on its tables, and gives [`Table`]s.
//! [`algorithms`] has the bundled programs, and [`collections`] typed queries on nested lists.

pub mod algorithms;
mod attempt;
pub mod bench;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cluster")]
mod cluster;
pub mod collections;
mod cpu;
mod draw;
mod engine;
mod error;
mod exec;
mod explain;
mod formats;
mod free_memory;
#[cfg(feature = "gpu")]
mod gpu;
mod kernel;
mod limits;
mod message;
mod monitor;
mod myrial;
mod optimize;
#[cfg(any(feature = "gpu", feature = "parquet"))]
mod panics;
mod parallel;
mod pipeline;
mod plan;
mod rules;
mod setters;
mod storage;
mod syntax;
mod terminal;

#[cfg(feature = "cluster")]
pub use cluster::{Cluster, ClusterKey};
#[cfg(all(feature = "cluster", fuzzing))]
pub use cluster::{examine_message, sound_messages};
pub use draw::{Attribute, DrawOptions, Picture, Scale, View};
#[cfg(feature = "cluster")]
pub use engine::Worker;
pub use engine::{
    Backend, Compiled, Engine, ExplainOptions, FromRow, FromValue, Input, Options, Prepared, Program, Report,
    Side, SortKey, Stats, Table, parse_size,
};
pub use error::{Error, ErrorKind, Result};
pub use exec::{OperatorStats, Recovery, Traffic};
pub use explain::Format;
pub use formats::{
    DateOrder, DecimalMark, Family, Frame, Generator, Graph, GraphInfo, NamedColumns, ReadFiles, ReadOptions,
    Repeats, TextFormat, Transaction, convert, write_file,
};
#[cfg(feature = "gpu")]
pub use gpu::{DeviceInfo, devices};
/// The crate of the dates, timestamps and durations that rows are made from and read as.
pub use jiff;
pub use message::Interface;
pub use monitor::{Monitor, Observer, UNKNOWN_TOTAL};
pub use plan::{Signature, UserFunction};
pub use rules::Outline;
/// The type that decimals are made from and read as.
pub use rust_decimal::Decimal;
pub use storage::{Primitive, Series, Type, Value};
pub use terminal::printable;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/collections.md")]
struct CollectionsGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/derived-graphs.md")]
struct DerivedGraphsGuide;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
