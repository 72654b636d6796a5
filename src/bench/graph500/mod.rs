//! The Graph500 benchmark, with rule programs as its two search kernels.

mod statistics;
mod tree;
mod tuples;

use rayon::prelude::*;

use super::harness::{self, timed};
use super::sources;
use crate::algorithms::Algorithm;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::storage::{self, Batch, Series};
use statistics::Search;
use tree::Link;
use tuples::Tuples;

const BFS: Algorithm = Algorithm { name: "bfs", text: include_str!("bfs.dl") };
const SSSP: Algorithm = Algorithm { name: "sssp", text: include_str!("sssp.dl") };

/// The problem to run.
#[derive(Clone, Debug)]
pub struct Settings {
    /// There are 2^`scale` vertices.
    pub scale: u32,
    /// Tuples for each vertex. A submission uses 16.
    pub edge_factor: u32,
    /// Searches of each kind. A submission runs 64.
    pub roots: usize,
    /// Whether to run SSSP after BFS.
    pub sssp: bool,
    /// Fixes the tuples and the roots.
    pub seed: u64,
}

/// Runs the benchmark, and gives the report's fields under their official names.
/// One tree that fails validation fails it all. This replaces the engine's graph and tables.
pub fn run(engine: &mut Engine, settings: &Settings) -> Result<Vec<(String, f64)>> {
    let (tuples, generation_seconds) =
        timed(|| engine.on_threads(|| Tuples::generate(settings, engine.monitor())))?;
    let (graph, construction_seconds) = timed(|| engine.on_threads(|| tuples.construct(engine.monitor())))?;
    engine.bind_graph(graph);
    let graph = harness::bound_graph(engine)?;
    let roots = engine.on_threads(|| sources::choose(&graph, settings.roots.max(1), settings.seed))?;

    let problem = [
        ("SCALE", settings.scale.into()),
        ("edgefactor", settings.edge_factor.into()),
        ("NBFS", roots.len() as f64),
        ("graph_generation", generation_seconds),
        ("construction_time", construction_seconds),
    ];
    let mut fields: Vec<(String, f64)> = problem.map(|(name, value)| (name.to_owned(), value)).into();
    let searcher = Searcher { tuples: &tuples, graph: &graph, labels: 1 << settings.scale };
    for program in [BFS].into_iter().chain(settings.sssp.then_some(SSSP)) {
        let warm_up = searcher.search(engine, program, roots[0])?;
        let mut searches = Vec::new();
        for &root in &roots {
            searches.push(searcher.search(engine, program, root)?);
            engine.monitor().progress(program.name, searches.len() as u64, roots.len() as u64);
        }
        let figures = statistics::fields(&searches)
            .into_iter()
            .flatten()
            .chain([("warm_up_time".into(), warm_up.seconds)]);
        fields.extend(figures.map(|(name, value)| (format!("{}_{name}", program.name), value)));
    }
    Ok(fields)
}

struct Searcher<'a> {
    tuples: &'a Tuples,
    graph: &'a storage::Graph,
    labels: usize,
}

impl Searcher<'_> {
    fn search(&self, engine: &mut Engine, program: Algorithm, root: u32) -> Result<Search> {
        let (compiled, label) = harness::prepare(engine, program, self.graph, Some(root))?;
        let root = label.and_then(|label| label.as_i64()).unwrap_or_default();
        let (seconds, _, result) = harness::time(engine, &compiled)?;
        let edges = engine.on_threads(|| {
            let links = self.links(result.batch())?;
            tree::validate(self.tuples, program == SSSP, root as usize, &links).map_err(|(rule, vertex)| {
                Error::internal(format!(
                    "in the {} tree from {root}, vertex {vertex} breaks {rule}",
                    program.name
                ))
            })
        })?;
        Ok(Search { seconds, edges })
    }

    /// The rows of a tree, by label.
    fn links(&self, tree: &Batch) -> Result<Vec<Link>> {
        let columns: Vec<Series> = tree.columns.iter().map(Series::of).collect();
        let [vertices, distances, parents] = &columns[..] else {
            return Err(Error::internal("a tree has three columns"));
        };
        let distances: Vec<f32> = match distances.as_slice::<i32>() {
            Ok(levels) => levels.par_iter().map(|&level| level as f32).collect(),
            Err(_) => distances.as_slice()?.to_vec(),
        };
        let mut links = vec![Link::UNREACHED; self.labels];
        for ((&vertex, &parent), distance) in
            vertices.as_slice::<i64>()?.iter().zip(parents.as_slice::<i64>()?).zip(distances)
        {
            links[vertex as usize] = Link { parent: parent as u32, distance };
        }
        Ok(links)
    }
}
