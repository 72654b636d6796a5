//! Seeded random graphs.

mod kronecker;

use std::path::Path;

pub(crate) use kronecker::Kronecker;

use super::batches::batch_ranges;
use super::convert::build_file;
use super::load::Loaded;
use super::loader::Loader;
use super::{Graph, GraphInfo, ReadContext, ReadOptions};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::setters::setters;
use crate::storage::Column;
use crate::storage::graph::EdgeBatch;

const GREATEST_SCALE: u32 = 31;
const GRID_EDGE_CHANCE: f64 = 0.7;
const GREATEST_WEIGHT: u64 = 255;

/// A kind of random graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Family {
    /// Graph500's, with skewed degrees like a social network's
    Kronecker,
    /// Both ends of each edge chosen evenly
    Uniform,
    /// A square lattice with 70% of its edges, like a road network
    Grid,
}

/// The recipe for an undirected graph without self loops or parallel edges.
/// It gives the same graph on any machine and with any number of threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Generator {
    /// The kind of graph.
    pub family: Family,
    /// The vertices are 0 to `2^scale - 1`.
    pub scale: u32,
    /// The edges drawn for each vertex, before loops and repeats are dropped. A grid ignores it.
    pub edge_factor: u32,
    /// Whether edges weigh a whole number from 1 to 255.
    pub weighted: bool,
    /// Chooses among the graphs of this kind and size.
    pub seed: u64,
}

impl Generator {
    /// An unweighted graph with an edge factor of 16 and a seed of 1.
    pub fn new(family: Family, scale: u32) -> Self {
        Self { family, scale, edge_factor: 16, weighted: false, seed: 1 }
    }

    setters! {
        with_edge_factor(edge_factor: u32);
        with_weighted(weighted: bool);
        with_seed(seed: u64);
    }

    /// Builds the graph in memory.
    pub fn graph(&self, monitor: &Monitor) -> Result<Graph> {
        ReadContext::run(&ReadOptions::default(), monitor, |context| self.draw(context, false)?.into_graph())
    }

    /// Writes the graph as [`convert`](super::convert()) would, within `memory` bytes if given.
    pub fn write(&self, path: impl AsRef<Path>, memory: Option<u64>, monitor: &Monitor) -> Result<GraphInfo> {
        let options = ReadOptions { memory, ..ReadOptions::default() };
        build_file(path.as_ref(), &[], &options, monitor, |context| self.draw(context, true))
    }

    fn draw(&self, context: ReadContext, to_disk: bool) -> Result<Loaded> {
        check_scale(self.scale)?;
        let vertices = 1usize << self.scale;
        let draws = vertices * if self.family == Family::Grid { 2 } else { self.edge_factor as usize };
        let mut loader = Loader::of_draws(context, self.weighted);
        loader.builder.expect_vertices(vertices as u64)?;
        if to_disk {
            context
                .workspace
                .require_disk((draws as u64).saturating_mul(8 + 2 * u64::from(self.weighted)))?;
        }
        loader.add_numbered_vertices(0, vertices, None)?;
        let parts = batch_ranges(draws)
            .inspect(|part| context.monitor().progress("generating", part.end as u64, draws as u64));
        let kronecker = Kronecker::new(self.scale, self.seed);
        loader.add_edges(parts.map(Ok), |part| {
            let indices = part.start as u64..part.end as u64;
            match self.family {
                Family::Kronecker => self.batch(indices.map(|index| kronecker.edge(index))),
                Family::Uniform => self.batch(indices.map(|index| self.uniform_edge(index))),
                Family::Grid => self.batch(indices.filter_map(|index| self.grid_edge(index))),
            }
        })?;
        Ok(Loaded::Unsorted(Box::new(loader)))
    }

    fn uniform_edge(&self, index: u64) -> (u32, u32) {
        let (bits, mask) = (random(mix(self.seed), index), (1 << self.scale) - 1);
        (bits as u32 & mask, (bits >> 32) as u32 & mask)
    }

    /// Each vertex has two draws: for the edge to its right, and for the one below it.
    fn grid_edge(&self, index: u64) -> Option<(u32, u32)> {
        let (vertex, width) = (index / 2, 1 << self.scale.div_ceil(2));
        let neighbor = match index % 2 {
            0 => Some(vertex + 1).filter(|right| right % width != 0),
            _ => Some(vertex + width).filter(|below| below >> self.scale == 0),
        };
        let is_kept = (random(mix(self.seed), index) as f64) < GRID_EDGE_CHANCE * u64::MAX as f64;
        neighbor.filter(|_| is_kept).map(|neighbor| (vertex as u32, neighbor as u32))
    }

    fn batch(&self, edges: impl Iterator<Item = (u32, u32)>) -> Result<EdgeBatch> {
        let mut edges: Vec<(u32, u32)> = edges.collect();
        edges.retain(|(source, target)| source != target);
        // A weight depends on the pair alone, so edges that are drawn often are no lighter.
        let weight = |&(a, b): &(u32, u32)| {
            1 + (random(mix(!self.seed), u64::from(a.min(b)) << 32 | u64::from(a.max(b))) % GREATEST_WEIGHT)
                as i32
        };
        EdgeBatch::new(
            Column::Long(edges.iter().map(|edge| edge.0.into()).collect()),
            Column::Long(edges.iter().map(|edge| edge.1.into()).collect()),
            self.weighted.then(|| Column::Int(edges.iter().map(weight).collect())).as_ref(),
        )
    }
}

/// Refuses a graph of `2^scale` vertices if they cannot all be numbered.
pub(crate) fn check_scale(scale: u32) -> Result<()> {
    if scale <= GREATEST_SCALE {
        return Ok(());
    }
    Err(Error::data(format!("the scale can be at most {GREATEST_SCALE}, not {scale}")))
}

/// The SplitMix64 stream that starts at `seed`, at any `index`.
#[inline]
fn random(seed: u64, index: u64) -> u64 {
    mix(seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

#[inline]
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
