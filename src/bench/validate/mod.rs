//! Checks of the kernels' results, by plainer methods than theirs.
//!
//! A search is checked in one pass over the edges. The other kernels have one right answer,
//! which is worked out once and compared with every trial's.

mod components;
mod distances;
mod pagerank;
#[cfg(test)]
mod tests;
mod triangles;

use rayon::prelude::*;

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
    /// For a kernel with no source: a number for each vertex, or the one count.
    expected: Option<Vec<f64>>,
}

impl<'a> Validator<'a> {
    pub fn new(kernel: Kernel, graph: &'a Graph, monitor: &'a Monitor) -> Self {
        Self { kernel, graph, monitor, expected: None }
    }

    pub fn check(&mut self, result: &Batch, source: Option<u32>) -> Result<Verdict> {
        let Self { kernel, graph, monitor, .. } = *self;
        let numbers = |column| numbers(&graph.ids, column, kernel);
        let found = match &result.columns[..] {
            [vertices, values] => by_vertex(&graph.ids, vertices, numbers(values)?),
            [count] => Some(numbers(count)?),
            _ => return Err(Error::internal("a benchmark's result has an unexpected shape")),
        };
        match (found, source) {
            (None, _) => Ok(Verdict::Wrong("a vertex is unknown or has two rows".into())),
            (Some(found), Some(source)) => {
                distances::check(graph, kernel == Kernel::Sssp, source, &found, monitor)
            }
            (Some(found), None) => Ok(compare(kernel, graph, &found, self.expected()?)),
        }
    }

    fn expected(&mut self) -> Result<&[f64]> {
        let Self { kernel, graph, monitor, .. } = *self;
        Ok(match &mut self.expected {
            Some(expected) => expected,
            unknown => unknown.insert(match kernel {
                Kernel::PageRank => pagerank::ranks(graph, monitor)?,
                Kernel::Components => components::least_members(graph, monitor)?,
                _ => vec![triangles::count(graph, monitor)? as f64],
            }),
        })
    }
}

fn compare(kernel: Kernel, graph: &Graph, found: &[f64], expected: &[f64]) -> Verdict {
    if found.len() != expected.len() {
        return Verdict::Wrong(format!("there are {} rows", found.len()));
    }
    let (tolerance, passes) =
        if kernel == Kernel::PageRank { (pagerank::TOLERANCE, Kernel::PASSES) } else { (0.0, 1) };
    let agree = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance * expected;
    let Some(at) = found.iter().zip(expected).position(|pair| !agree(pair)) else {
        return Verdict::Right { edges: edges_in(graph, graph.facts.entries) * passes as u64 };
    };
    let (id, found, expected) = (|vertex| graph.ids.ids().value(vertex), found[at], expected[at]);
    Verdict::Wrong(match kernel {
        Kernel::Triangles => format!("the count is {found}, not {expected}"),
        Kernel::Components => {
            format!("vertex {} is not in the component of {}", id(at), id(expected as usize))
        }
        _ => format!("vertex {} has {found}, not {expected}", id(at)),
    })
}

/// A result's values as doubles. Those that are vertices become their stored numbers.
fn numbers(ids: &Dictionary, values: &Column, kernel: Kernel) -> Result<Vec<f64>> {
    Ok(match values {
        _ if kernel == Kernel::Components => ids.find(values).par_iter().map(|&code| code.into()).collect(),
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
