//! Seeded inputs, and ways to run and read a query.

use std::fmt::Debug;

use graphq::collections::{Data, Query};
use graphq::{Backend, Engine, Format, Options};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn engine() -> Engine {
    engine_with(2)
}

pub fn engine_with(threads: usize) -> Engine {
    let options = Options::default().with_backend(Backend::Cpu).with_threads(threads).with_store(None);
    Engine::with_options(options).unwrap()
}

/// Numbers below `bound`, which is small where ties are wanted.
pub fn numbers(seed: u64, count: usize, bound: i64) -> Vec<i64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(0..bound)).collect()
}

/// Lists of up to five small numbers, some of them empty.
pub fn lists(seed: u64, count: usize) -> Vec<Vec<i64>> {
    (1..)
        .zip(numbers(seed, count, 6))
        .map(|(at, length)| numbers(seed * 1000 + at, length as usize, 6))
        .collect()
}

/// The value must be the same with and without the optimizer.
#[track_caller]
pub fn check<T: Data + PartialEq + Debug>(query: impl Query<T>, expected: T) {
    let engine = engine();
    let plain = engine.prepare_unoptimized(query).unwrap();
    assert_eq!(plain.run().unwrap().0, expected, "{}", plain.explain(Format::Text).unwrap());
    let optimized = plain.optimize().unwrap();
    assert_eq!(optimized.run().unwrap().0, expected, "{}", optimized.explain(Format::Text).unwrap());
}

#[track_caller]
pub fn failure<T: Data + Debug>(query: impl Query<T>) -> graphq::Error {
    engine().collect(query).unwrap_err()
}

/// An optimized plan, as `explain` gives it.
pub struct Explained {
    pub text: String,
    pub operators: Vec<serde_json::Value>,
    pub rewrites: Vec<String>,
}

pub fn explain<T: Data>(query: impl Query<T>) -> Explained {
    explain_on(&engine(), query)
}

pub fn explain_on<T: Data>(engine: &Engine, query: impl Query<T>) -> Explained {
    let prepared = engine.prepare(query).unwrap();
    let json: serde_json::Value = serde_json::from_str(&prepared.explain(Format::Json).unwrap()).unwrap();
    let operators = json["operators"].as_array().unwrap().clone();
    Explained {
        text: prepared.explain(Format::Text).unwrap(),
        operators,
        rewrites: prepared.rewrites().to_vec(),
    }
}

impl Explained {
    pub fn count(&self, name: &str) -> usize {
        self.operators.iter().filter(|operator| operator["name"] == name).count()
    }

    pub fn stages(&self) -> u64 {
        self.operators.iter().filter_map(|operator| operator["stage"].as_u64()).max().unwrap()
    }

    #[track_caller]
    pub fn assert_joins_by(&self, join: &str) {
        assert!(self.text.contains(join) && !self.text.contains("product"), "{}", self.text);
    }
}
