mod budgets;
mod frozen;
mod generators;
mod graphs;
mod tables;

use std::path::PathBuf;

use tempfile::TempDir;

use super::{Graph, ReadOptions};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Type;

pub(super) struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    fn files(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }
}

pub(super) fn read(name: &str, contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Graph> {
    Graph::read(Folder::new().file(name, contents), options, &Monitor::default())
}

/// The outgoing side as `source>target:weight`, sorted and joined by spaces.
pub(super) fn edges(graph: &Graph) -> String {
    let matrix = graph.matrix();
    let csr = matrix.outgoing.csr.get().unwrap();
    let all = 0..csr.neighbors.len();
    let ty = if matrix.facts.whole_weights { Type::Long } else { Type::Double };
    let weights = matrix.outgoing.weights.get().unwrap().column(all.clone(), &ty);
    let id = |code: u32| matrix.ids.ids().value(code as usize);
    let edge = |(at, source)| {
        let weight = if graph.info().weighted { format!(":{}", weights.value(at)) } else { String::new() };
        format!("{}>{}{weight}", id(source), id(csr.neighbors[at]))
    };
    let mut edges: Vec<String> = csr.rows_of(all).into_iter().enumerate().map(edge).collect();
    edges.sort();
    edges.join(" ")
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, mentions: &[&str]) {
    let message = outcome.err().expect("a refusal").worded_for(crate::Interface::Command).to_string();
    assert!(mentions.iter().all(|word| message.contains(word)), "{message} lacks one of {mentions:?}");
}
