//! The force layout of a connected graph.
//!
//! The forces are ForceAtlas2's (Jacomy and others, 2014): an edge pulls in proportion to its length, and two
//! vertices repel with the product of their masses over their distance. That draws clusters together. A sparse graph
//! has none to show, so its edges pull harder as they stretch, which evens their lengths. A coarser graph is laid out first and gives
//! the start, so that a mesh does not come out folded. Every vertex moves by the last step's positions, so the number
//! of threads changes nothing.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::level::Level;
use super::quadtree::Quadtree;
use crate::draw::geometry::Point;
use crate::error::Result;
use crate::monitor::Monitor;

/// A graph this small untangles from any start.
const COARSEST: usize = 4;

/// The steps for each level.
const STEPS: usize = 100;

/// The share of its last move that a vertex repeats, at first. It falls to 0, so the layout comes to rest.
const MOMENTUM: f64 = 0.9;

const VERTICES_PER_TASK: usize = 128;

/// The mean degree from which a graph counts as dense. A tree's is 2.
const DENSE: f64 = 12.0;

/// What differs between a sparse graph and a dense one.
#[derive(Clone, Copy)]
struct Forces {
    /// An edge pulls with its length, and with this many times the cube of that.
    hardening: f64,
    /// The share of the repulsion that a pull to the middle balances. It keeps the chains that hang from a dense core
    /// from setting the scale, but would buckle a mesh.
    gravity: f64,
}

pub fn positions(graph: &Level, seed: u64, monitor: &Monitor) -> Result<Vec<Point>> {
    let mean_degree = graph.springs.iter().map(Vec::len).sum::<usize>() as f64 / graph.len() as f64;
    let density = ((mean_degree - 2.0) / (DENSE - 2.0)).clamp(0.0, 1.0);
    let between = |sparse: f64, dense: f64| sparse + (dense - sparse) * density;
    level_by_level(
        graph,
        Forces { hardening: between(20.0, 0.1), gravity: between(0.1, 0.45) },
        seed,
        monitor,
    )
}

fn level_by_level(graph: &Level, forces: Forces, seed: u64, monitor: &Monitor) -> Result<Vec<Point>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(graph.len() as u64));
    let mut nudge = || Point::new(random.random_range(-1.0..1.0), random.random_range(-1.0..1.0));
    let mut points: Vec<Point> = if graph.len() <= COARSEST {
        (0..graph.len()).map(|_| nudge()).collect()
    } else {
        let (groups, coarser) = graph.coarsened();
        let centers = level_by_level(&coarser, forces, seed, monitor)?;
        let mut start = |vertex: usize| {
            let (own, springs) = (centers[groups[vertex]], &graph.springs[vertex]);
            let around = springs.iter().map(|&(other, _)| centers[groups[other]]).sum::<Point>();
            (own + around / springs.len() as f64) / 2.0 + nudge() * 0.1
        };
        (0..graph.len()).map(&mut start).collect()
    };
    if graph.len() > 1 {
        relax(graph, forces, &mut points, monitor)?;
    }
    Ok(points)
}

fn relax(graph: &Level, forces: Forces, points: &mut [Point], monitor: &Monitor) -> Result<()> {
    let total_mass: f64 = graph.masses.iter().sum();
    let mut moves = vec![Point::default(); graph.len()];
    for step in 0..STEPS {
        monitor.check()?;
        let bodies = || points.iter().zip(&graph.masses);
        let middle = bodies().map(|(&point, &mass)| point * mass).sum::<Point>() / total_mass;
        let inertia: f64 = bodies().map(|(&point, mass)| (point - middle).dot(point - middle) * mass).sum();
        let gravity = forces.gravity * total_mass / (2.0 * inertia);
        let progress = step as f64 / STEPS as f64;
        let momentum = MOMENTUM * (1.0 - progress * progress * progress * progress);
        let tree = Quadtree::new(points, &graph.masses);
        moves.par_iter_mut().enumerate().with_min_len(VERTICES_PER_TASK).for_each(|(vertex, last)| {
            let (point, mass) = (points[vertex], graph.masses[vertex]);
            let (push, crowding) = tree.repulsion(point);
            let mut force = (push / total_mass + (middle - point) * gravity) * mass;
            let mut stiffness = (crowding / total_mass + gravity) * mass;
            for &(other, strength) in &graph.springs[vertex] {
                let edge = points[other] - point;
                let stretch = forces.hardening * edge.dot(edge);
                force += edge * (strength * (1.0 + stretch));
                stiffness += strength * (1.0 + 3.0 * stretch);
            }
            // Force over stiffness is Newton's step for this vertex alone, so a hub and a leaf both move at their pace.
            *last = *last * momentum + force * (0.7 / stiffness);
        });
        points.iter_mut().zip(&moves).for_each(|(point, &by)| *point += by);
    }
    Ok(())
}
