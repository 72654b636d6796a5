//! Makes the undirected graphs that workloads start from, and the files that graphq reads.

use std::fs;
use std::path::{Path, PathBuf};

use graphq::{Engine, Family, Generator, Graph, Monitor, ReadOptions};
use hashbrown::HashMap;

use crate::Outcome;
use crate::csr::Csr;
use crate::workload::Workload;

/// `name` is `kronecker`, `grid` or a file with integer ids, which has the size that it has.
///
/// Self loops and isolated vertices are dropped, the ids are made consecutive, and each edge gets a
/// weight from 1 to 255.
pub fn undirected(name: &str, scale: u32) -> Outcome<Csr> {
    let generate = |family| Generator::new(family, scale).graph(&Monitor::default());
    let mut engine = Engine::new();
    engine.bind_graph(match name {
        "kronecker" => generate(Family::Kronecker)?,
        "grid" => generate(Family::Grid)?,
        path => Graph::open(path)?,
    });
    let listing = engine.run("Edge(long a, long b). ?- Edge(a, b).")?;
    let pairs = Vec::from_iter(listing.answers[0].rows::<(i64, i64)>()?.filter(|(a, b)| a != b));
    let mut ids = Vec::from_iter(pairs.iter().flat_map(|&(a, b)| [a, b]));
    ids.sort_unstable();
    ids.dedup();
    let numbers: HashMap<i64, u32> = ids.into_iter().zip(0..).collect();
    let both_ways = |(a, b): &(i64, i64)| {
        let (a, b) = (numbers[a], numbers[b]);
        let hash = twox_hash::XxHash64::oneshot(a.min(b) as u64, &a.max(b).to_le_bytes());
        let weight = (hash % 255 + 1) as f64;
        [(a, b, weight), (b, a, weight)]
    };
    Ok(Csr::new(numbers.len(), pairs.iter().flat_map(both_ways)))
}

/// A workload as files in a folder.
pub struct Files {
    pub graph: Graph,
    /// Each with its declaration and its name.
    pub tables: Vec<(&'static str, &'static str, PathBuf)>,
}

pub fn write(workload: &Workload, folder: &Path) -> Outcome<Files> {
    fs::create_dir_all(folder)?;
    let (sources, targets): (Vec<i64>, Vec<i64>) =
        workload.graph.edges().map(|(a, b, _)| (a as i64, b as i64)).unzip();
    let (weights, monitor) = (workload.graph.weights.clone().into(), Monitor::default());
    let path = folder.join("graph.csr");
    Graph::from_edges(&sources.into(), &targets.into(), Some(&weights), &ReadOptions::default(), &monitor)?
        .write(&path, &monitor)?;

    let mut tables = Vec::new();
    for (declaration, rows) in &workload.tables {
        let name = declaration.split('(').next().unwrap_or_default();
        let path = folder.join(format!("{name}.csv"));
        fs::write(&path, rows.join("\n") + "\n")?;
        tables.push((*declaration, name, path));
    }
    let parameters = workload.parameters.iter().map(|(name, value)| format!("--param {name}={value}\n"));
    fs::write(folder.join("parameters"), String::from_iter(parameters))?;
    Ok(Files { graph: Graph::open(path)?, tables })
}
