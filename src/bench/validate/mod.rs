//! Checks of the kernels' results, by plainer methods than theirs.
//!
//! A search is checked in one pass over the edges. For each other kernel a reference is worked out
//! once, and every trial is held to it.

mod betweenness;
mod communities;
mod components;
mod cores;
mod distances;
mod edges;
mod pagerank;
mod spanning_forest;
mod strong_components;
#[cfg(test)]
mod tests;
mod triangles;

use rayon::prelude::*;

pub(super) use betweenness::Draw;

use super::Kernel;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Column, Dictionary, Graph};

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Right { edges: u64 },
    Wrong(String),
}

pub(super) struct Validator<'a> {
    kernel: Kernel,
    graph: &'a Graph,
    monitor: &'a Monitor,
    draw: &'a Draw,
    reference: Option<Reference>,
}

struct Reference {
    /// A number for each vertex, the one count, a forest's weights or a modularity.
    numbers: Vec<f64>,
    /// The entries that the work covers.
    entries: u64,
}

impl<'a> Validator<'a> {
    pub fn new(kernel: Kernel, graph: &'a Graph, draw: &'a Draw, monitor: &'a Monitor) -> Self {
        Self { kernel, graph, monitor, draw, reference: None }
    }

    pub fn check(&mut self, result: &Batch, source: Option<u32>) -> Result<Verdict> {
        let Self { kernel, graph, monitor, .. } = *self;
        let numbers = |column| numbers(&graph.ids, column, kernel);
        let found = match &result.columns[..] {
            [count] => Some(numbers(count)?),
            [vertices, values] => by_vertex(&graph.ids, vertices, numbers(values)?),
            [sources, targets, weights] => {
                let (sources, targets) = (graph.ids.find(sources), graph.ids.find(targets));
                let rows = sources.iter().zip(targets.iter()).zip(numbers(weights)?);
                let found = Vec::from_iter(rows.map(|((&source, &target), weight)| (source, target, weight)));
                return self.judge(|lightest| spanning_forest::fault(graph, &found, lightest));
            }
            _ => return Err(Error::internal("a benchmark's result has an unexpected shape")),
        };
        match (found, source, kernel) {
            (None, ..) => Ok(Verdict::Wrong("a vertex is unknown or has two rows".into())),
            (Some(found), Some(source), _) => {
                distances::check(graph, kernel == Kernel::Sssp, source, &found, monitor)
            }
            (Some(found), _, Kernel::Louvain | Kernel::Leiden) => {
                self.judge(|best| communities::fault(graph, &found, kernel == Kernel::Leiden, best[0]))
            }
            (Some(found), ..) => self.judge(|expected| Ok(difference(kernel, graph, &found, expected))),
        }
    }

    /// `fault` is given the reference's numbers.
    fn judge(&mut self, fault: impl FnOnce(&[f64]) -> Result<Option<String>>) -> Result<Verdict> {
        let reference = self.reference.take().map_or_else(|| self.work_out(), Ok)?;
        let Reference { numbers, entries } = self.reference.insert(reference);
        Ok(fault(numbers)?.map_or(Verdict::Right { edges: edges_in(self.graph, *entries) }, Verdict::Wrong))
    }

    fn work_out(&self) -> Result<Reference> {
        let Self { kernel, graph, monitor, draw, .. } = *self;
        let all = graph.facts.entries;
        let (numbers, entries) = match kernel {
            Kernel::Bfs | Kernel::Sssp => return Err(Error::internal("a search has no source")),
            Kernel::PageRank => (pagerank::ranks(graph, monitor)?, all * Kernel::PASSES as u64),
            Kernel::Components => (components::least_members(graph, monitor)?, all),
            Kernel::Triangles => (vec![triangles::count(graph, monitor)? as f64], all),
            Kernel::StrongComponents => (strong_components::least_members(graph, monitor)?, all),
            Kernel::CoreNumbers => (cores::numbers(graph, monitor)?, all),
            Kernel::SpanningForest => (spanning_forest::weights(graph, monitor)?, all),
            Kernel::Betweenness => betweenness::scores(graph, draw, monitor)?,
            Kernel::Louvain | Kernel::Leiden => (vec![communities::attainable(graph, monitor)?], all),
        };
        Ok(Reference { numbers, entries })
    }
}

fn difference(kernel: Kernel, graph: &Graph, found: &[f64], expected: &[f64]) -> Option<String> {
    if found.len() != expected.len() {
        return Some(format!("there are {} rows", found.len()));
    }
    let allowed = |expected: f64| match kernel {
        Kernel::PageRank => pagerank::TOLERANCE * expected,
        Kernel::Betweenness => betweenness::TOLERANCE * expected.max(1.0),
        _ => 0.0,
    };
    let agree = |(found, &expected): (&f64, &f64)| (found - expected).abs() <= allowed(expected);
    let at = found.iter().zip(expected).position(|pair| !agree(pair))?;
    let (id, found, expected) = (|vertex| graph.ids.ids().value(vertex), found[at], expected[at]);
    Some(match kernel {
        Kernel::Triangles => format!("the count is {found}, not {expected}"),
        _ if kernel.gives_vertices() => {
            format!("vertex {} is not in the component of {}", id(at), id(expected as usize))
        }
        _ => format!("vertex {} has {found}, not {expected}", id(at)),
    })
}

/// A result's values as doubles. Those that are vertices become their stored numbers.
fn numbers(ids: &Dictionary, values: &Column, kernel: Kernel) -> Result<Vec<f64>> {
    Ok(match values {
        _ if kernel.gives_vertices() => ids.find(values).par_iter().map(|&code| code.into()).collect(),
        Column::Int(items) => items.par_iter().map(|&item| item.into()).collect(),
        Column::Long(items) => items.par_iter().map(|&item| item as f64).collect(),
        Column::Float(items) => items.par_iter().map(|&item| item.into()).collect(),
        Column::Double(items) => items.to_vec(),
        other => return Err(Error::internal(format!("a benchmark's result has the type {}", other.ty()))),
    })
}

/// Each vertex's value, and NaN where it has none. `None` if the rows are not one to a vertex.
fn by_vertex(ids: &Dictionary, vertices: &Column, values: Vec<f64>) -> Option<Vec<f64>> {
    let mut spread = vec![f64::NAN; ids.len()];
    for (&vertex, value) in ids.find(vertices).iter().zip(values) {
        *spread.get_mut(vertex as usize).filter(|slot| slot.is_nan() && !value.is_nan())? = value;
    }
    Some(spread)
}

fn edges_in(graph: &Graph, entries: u64) -> u64 {
    if graph.facts.symmetric { entries / 2 } else { entries }
}

/// Every vertex, in tasks small enough that the hubs at the front are shared out.
fn vertices(graph: &Graph) -> impl IndexedParallelIterator<Item = usize> + use<> {
    (0..graph.vertices()).into_par_iter().with_max_len(1024)
}
