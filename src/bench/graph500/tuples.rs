//! The benchmark's input, and the graph that is built from it.

use bytesize::ByteSize;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::Settings;
use crate::bench::Machine;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{Graph, Kronecker, check_scale};
use crate::monitor::Monitor;
use crate::storage::{Buffer, Column, zeroed_vec};

const TUPLES_PER_TASK: usize = 1 << 16;
/// A tuple itself, and its two entries in the graph.
const LEAST_BYTES_PER_TUPLE: u64 = 36;

/// Undirected edges between labels, self loops and repeats included.
pub(super) struct Tuples {
    pub starts: Buffer<i64>,
    pub ends: Buffer<i64>,
    pub weights: Buffer<f32>,
}

impl Tuples {
    /// Each tuple is drawn on its own, so they are already in random order.
    pub fn generate(
        &Settings { scale, edge_factor, seed, .. }: &Settings,
        monitor: &Monitor,
    ) -> Result<Self> {
        let count = affordable_count(scale, edge_factor)?;
        let (mut starts, mut ends, mut weights) = (zeroed_vec(count), zeroed_vec(count), zeroed_vec(count));
        let kronecker = Kronecker::new(scale, seed);
        let tasks = starts.par_chunks_mut(TUPLES_PER_TASK).zip(ends.par_chunks_mut(TUPLES_PER_TASK));
        tasks.zip(weights.par_chunks_mut(TUPLES_PER_TASK)).enumerate().try_for_each(
            |(task, ((starts, ends), weights))| {
                let first = (task * TUPLES_PER_TASK) as u64;
                for ((start, end), index) in starts.iter_mut().zip(ends).zip(first..) {
                    let edge = kronecker.edge(index);
                    (*start, *end) = (edge.0.into(), edge.1.into());
                }
                let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(first));
                weights.fill_with(|| random.random());
                monitor.check()
            },
        )?;
        Ok(Self { starts: starts.into(), ends: ends.into(), weights: weights.into() })
    }

    /// Of the tuples between two vertices, only the lightest can be on a shortest path.
    pub fn construct(&self, monitor: &Monitor) -> Result<Graph> {
        let Self { starts, ends, weights } = self;
        let columns =
            [Column::Long(starts.clone()), Column::Long(ends.clone()), Column::Float(weights.clone())];
        Graph::from_lightest_edges(&columns, monitor)
    }
}

fn affordable_count(scale: u32, edge_factor: u32) -> Result<usize> {
    check_scale(scale)?;
    let count = u64::from(edge_factor) << scale;
    let (needed, installed) = (count.saturating_mul(LEAST_BYTES_PER_TUPLE), Machine::detect()?.memory_bytes);
    if needed > installed {
        let (needed, installed) = (ByteSize(needed), ByteSize(installed));
        let message =
            format!("scale {scale} needs over {needed} of memory, and this machine has {installed}");
        return Err(Error::new(ErrorKind::Memory, message).with_help("use a smaller scale"));
    }
    Ok(count as usize)
}
