//! Seeded random graphs, with the shapes, weights and ids that tend to break kernels.

use graphq::{Graph, Monitor, ReadOptions};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::rules::naive::{Datum, Row};

pub type Random = Xoshiro256PlusPlus;

pub fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Sparse,
    Dense,
    Undirected,
    Acyclic,
    Hub,
    Path,
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weights {
    Absent,
    Whole,
    MostlyZero,
    /// Quarters, whose sums are exact in any order.
    Fractional,
    SomeNegative,
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ids {
    /// With gaps, some negative, and in no order.
    Small,
    Beyond32Bits,
    Text,
}

/// A graph. Each one has isolated vertices, and may have self loops and parallel edges.
pub struct Sample {
    pub description: String,
    pub weights: Weights,
    pub ids: Ids,
    pub vertices: Vec<Datum>,
    pub edges: Vec<Row>,
}

/// Each shape, kind of weight and kind of id at least once.
pub fn small_samples(seed: u64) -> Vec<Sample> {
    use {Ids::*, Shape::*, Weights::*};
    let recipes = [
        (Sparse, Whole, Small),
        (Sparse, MostlyZero, Text),
        (Sparse, SomeNegative, Small),
        (Dense, Fractional, Beyond32Bits),
        (Undirected, Absent, Small),
        (Undirected, Whole, Text),
        (Acyclic, SomeNegative, Small),
        (Hub, Large, Beyond32Bits),
        (Path, Fractional, Small),
        (Empty, Absent, Small),
    ];
    let sample = |((shape, weights, ids), seed)| {
        Sample::new(shape, weights, ids, if shape == Dense { 9 } else { 14 }, seed)
    };
    recipes.into_iter().zip(seed * 100..).map(sample).collect()
}

impl Sample {
    /// A graph of any kind that has a vertex, and usually a small one.
    pub fn any(seed: u64) -> Self {
        use {Ids::*, Shape::*, Weights::*};
        let random = &mut random(!seed);
        let shape =
            *[Sparse, Sparse, Dense, Undirected, Undirected, Acyclic, Hub, Path].choose(random).unwrap();
        let weights = *[Absent, Whole, MostlyZero, Fractional, SomeNegative, Large].choose(random).unwrap();
        let ids = *[Small, Small, Beyond32Bits, Text].choose(random).unwrap();
        Self::new(shape, weights, ids, *[4, 6, 8, 8, 10, 10, 12, 14, 14, 70].choose(random).unwrap(), seed)
    }

    pub fn new(shape: Shape, weights: Weights, ids: Ids, size: usize, seed: u64) -> Self {
        let mut random = random(seed);
        let size = if shape == Shape::Empty { 0 } else { size };
        let id = |number: i64| match ids {
            Ids::Small => Datum::Whole(number * 3 - 10),
            Ids::Beyond32Bits => Datum::Whole((number - 3) * 5_000_000_011),
            Ids::Text => Datum::Text(format!("v{number}")),
        };
        let mut vertices: Vec<Datum> = (0..size as i64).map(id).collect();
        vertices.shuffle(&mut random);
        let mut edges = Vec::new();
        for (source, target) in pairs(shape, size.saturating_sub(2), &mut random) {
            let weight = Datum::Real(match weights {
                Weights::Absent => 1.0,
                Weights::Whole => random.random_range(1..10).into(),
                Weights::MostlyZero => random.random_range(-3..3).max(0).into(),
                Weights::Fractional => f64::from(random.random_range(1..12)) / 4.0,
                Weights::SomeNegative => random.random_range(-3..9).into(),
                Weights::Large => (random.random_range(1..2000) * 1_000_000).into(),
            });
            edges.push(vec![vertices[source].clone(), vertices[target].clone(), weight.clone()]);
            if shape == Shape::Undirected {
                edges.push(vec![vertices[target].clone(), vertices[source].clone(), weight]);
            }
        }
        edges.sort();
        edges.dedup();
        let description = format!("{shape:?}, {weights:?}, {ids:?}, {size} vertices, seed {seed}");
        Self { description, weights, ids, vertices, edges }
    }

    /// Goes through files, since only a list of vertices can name the isolated ones.
    pub fn graph(&self) -> Graph {
        let folder = tempfile::tempdir().unwrap();
        let (edges, vertices) = (folder.path().join("graph.e"), folder.path().join("graph.v"));
        let line = |edge: &Row| match self.weights {
            Weights::Absent => format!("{} {}\n", edge[0], edge[1]),
            _ => format!("{} {} {}\n", edge[0], edge[1], edge[2]),
        };
        std::fs::write(&edges, self.edges.iter().map(line).collect::<String>()).unwrap();
        std::fs::write(&vertices, self.vertices.iter().map(|id| format!("{id}\n")).collect::<String>())
            .unwrap();
        let options = ReadOptions::default().with_header(false).with_vertices(vertices);
        Graph::read(edges, &options, &Monitor::default()).unwrap()
    }
}

fn pairs(shape: Shape, size: usize, random: &mut Random) -> Vec<(usize, usize)> {
    let mut draw = |count| {
        (0..count).map(|_| (random.random_range(0..size), random.random_range(0..size))).collect::<Vec<_>>()
    };
    match shape {
        Shape::Sparse | Shape::Undirected => [draw(size * 2), vec![(0, 1)]].concat(),
        Shape::Dense => draw(size * size.min(12)),
        Shape::Acyclic => draw(size * 3).into_iter().filter(|(a, b)| a < b).chain([(0, 1)]).collect(),
        Shape::Hub => (1..size).flat_map(|leaf| [(0, leaf), (leaf, 1)]).chain(draw(size / 2)).collect(),
        Shape::Path => (1..size).map(|next| (next - 1, next)).collect(),
        Shape::Empty => Vec::new(),
    }
}
