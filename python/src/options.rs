//! Keyword arguments, which arrive as dictionaries, as the library's options.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use graphq::{Cluster, ClusterKey, Monitor, Options, ReadOptions, parse_size};
use pyo3::prelude::*;

use crate::error::{misuse, raise};

#[derive(Clone, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    #[pyo3(default)]
    backend: Option<String>,
    #[pyo3(default)]
    device: Option<i64>,
    threads: Option<i64>,
    memory: Option<String>,
    #[pyo3(default = true)]
    specialize: bool,
    #[pyo3(default)]
    store: Option<PathBuf>,
    #[pyo3(default)]
    nodes: Option<i64>,
    /// How to start a local node.
    #[pyo3(default)]
    command: Vec<OsString>,
    #[pyo3(default)]
    cluster: Option<Vec<String>>,
    #[pyo3(default)]
    key: Option<String>,
    #[pyo3(default)]
    checkpoint: Option<PathBuf>,
    /// In seconds.
    #[pyo3(default)]
    checkpoint_every: Option<f64>,
}

impl Settings {
    pub fn options(self, monitor: Monitor) -> PyResult<Options> {
        let cluster = match (count("nodes", self.nodes)?, self.cluster) {
            (Some(_), Some(_)) => return Err(misuse("give `nodes` or `cluster`, not both")),
            (Some(nodes), None) => Some(Cluster::Local { nodes, command: self.command }),
            (None, Some(addresses)) => {
                let key = self.key.map_or_else(ClusterKey::from_environment, ClusterKey::new);
                Some(Cluster::Remote { addresses, key: key.map_err(raise)? })
            }
            (None, None) => None,
        };
        let memory = self.memory.as_deref().map(parse_size).transpose();
        let mut options = Options::default().with_specialize(self.specialize).with_store(self.store);
        options.backend = choice("backend", self.backend)?.unwrap_or_default();
        let from_zero =
            |it: i64| usize::try_from(it).map_err(|_| misuse(format!("`device` counts from 0, and is {it}")));
        options.device = self.device.map(from_zero).transpose()?;
        options.threads = count("threads", self.threads)?;
        options.memory = memory.map_err(|advice| misuse(format!("`memory`: {advice}")))?;
        match (&cluster, &self.checkpoint, self.checkpoint_every) {
            (None, Some(_), _) => return Err(misuse("`checkpoint` needs `nodes` or `cluster`")),
            (_, None, Some(_)) => return Err(misuse("`checkpoint_every` needs `checkpoint`")),
            (.., Some(seconds)) => {
                let refuse = |_| misuse(format!("`checkpoint_every` cannot be {seconds} seconds"));
                options.checkpoint_every = Duration::try_from_secs_f64(seconds).map_err(refuse)?;
            }
            (.., None) => {}
        }
        (options.cluster, options.checkpoint) = (cluster, self.checkpoint);
        Ok(options.with_monitor(monitor))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Reading {
    #[pyo3(default)]
    header: Option<bool>,
    #[pyo3(default)]
    separator: Option<char>,
    #[pyo3(default)]
    decimal: Option<String>,
    #[pyo3(default)]
    date_order: Option<String>,
    #[pyo3(default)]
    comments: Option<String>,
    repeats: Option<String>,
    #[pyo3(default)]
    undirected: bool,
    #[pyo3(default)]
    vertices: Option<PathBuf>,
    #[pyo3(default)]
    columns: Option<Vec<String>>,
    #[pyo3(default)]
    weight: Option<String>,
    #[pyo3(default)]
    properties: Option<Vec<String>>,
    #[pyo3(default)]
    bipartite: bool,
    #[pyo3(default)]
    format: Option<String>,
}

impl Reading {
    pub fn options(self) -> PyResult<ReadOptions> {
        let mut options = ReadOptions::default();
        options.header = self.header;
        options.separator = self.separator;
        options.decimal = choice("decimal", self.decimal)?;
        options.date_order = choice("date_order", self.date_order)?;
        options.comments = self.comments;
        options.repeats = choice("repeats", self.repeats)?;
        options.undirected = self.undirected;
        options.vertices = self.vertices;
        options.columns = self.columns;
        options.weight = self.weight;
        options.properties = self.properties;
        options.bipartite = self.bipartite;
        options.format = choice("format", self.format)?;
        Ok(options)
    }
}

/// A word that the flag of the same name takes.
pub fn choice<T: ValueEnum>(keyword: &str, word: Option<String>) -> PyResult<Option<T>> {
    let refuse = |word: &str| {
        let known = T::value_variants().iter().filter_map(T::to_possible_value);
        let known: Vec<String> = known.map(|value| format!("{:?}", value.get_name())).collect();
        misuse(format!("`{keyword}` is one of {}, not {word:?}", known.join(", ")))
    };
    word.map(|word| T::from_str(&word, false).map_err(|_| refuse(&word))).transpose()
}

fn count(keyword: &str, number: Option<i64>) -> PyResult<Option<NonZeroUsize>> {
    let positive = |number: i64| {
        let count = usize::try_from(number).ok().and_then(NonZeroUsize::new);
        count.ok_or_else(|| misuse(format!("`{keyword}` must be at least 1, not {number}")))
    };
    number.map(positive).transpose()
}
