//! Estimates the size of a join of two inputs without moving either, from a count sketch of each key column.
//!
//! A sketch adds +1 or -1 for each row to one of a few counters, both chosen by the key's hash. Workers'
//! sketches add up, and the dot product of two is an unbiased estimate of their matches.

use super::sizes::Sizes;
use crate::cluster::node::Node;
use crate::cluster::owners::hashes;
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::exec::{Relation, scramble};
use crate::kernel::eval::BATCH;
use crate::parallel::pieces;

const BITS: u32 = 8;
const COUNTERS: usize = 1 << BITS;
/// The standard deviations within which a dot product is trusted to lie.
const DEVIATIONS: f64 = 3.0;

/// Of one column, on all workers together.
pub(super) struct Sketch {
    rows: f64,
    counters: Vec<f64>,
}

/// For each input and column of a shared variable.
pub(super) struct Sketches(Vec<((usize, usize), Sketch)>);

/// The key under which a relation keeps the counters of a column.
#[derive(PartialEq)]
struct CountersOf(usize);

impl Node<'_> {
    pub(super) fn sketch_keys(&self, sizes: &Sizes) -> Result<Sketches> {
        let keys = sizes.join.keys();
        let own = keys.iter().map(|&(input, column, _)| counters(&sizes.join.parts[input].rows, column));
        let mut totals = vec![0.0; keys.len() * COUNTERS];
        for counters in self.mesh.all_gather(own.collect::<Result<Vec<_>>>()?.concat())? {
            if counters.len() != totals.len() {
                return Err(malformed());
            }
            totals.iter_mut().zip(counters).for_each(|(total, count)| *total += count as f64);
        }
        let sketch = |((input, column, _), counters): ((usize, usize, usize), &[f64])| {
            ((input, column), Sketch { rows: sizes.rows[input] as f64, counters: counters.to_vec() })
        };
        Ok(Sketches(keys.into_iter().zip(totals.chunks(COUNTERS)).map(sketch).collect()))
    }
}

fn counters(part: &Relation, column: usize) -> Result<Vec<i64>> {
    part.cached(CountersOf(column), || {
        let (rows, mut counters) = (part.batch()?, vec![0; COUNTERS]);
        for piece in pieces(0..rows.rows, BATCH) {
            for hash in hashes(&rows.columns[column].slice(piece)) {
                let bits = scramble(hash) >> (u64::BITS - BITS - 1);
                counters[bits as usize / 2] += if bits.is_multiple_of(2) { 1 } else { -1 };
            }
        }
        Ok(counters)
    })
}

impl Sketches {
    pub fn of(&self, input: usize, column: usize) -> &Sketch {
        static EMPTY: Sketch = Sketch { rows: 0.0, counters: Vec::new() };
        self.0.iter().find(|(key, _)| *key == (input, column)).map_or(&EMPTY, |(_, sketch)| sketch)
    }
}

impl Sketch {
    /// About how many pairs of rows agree on the two columns. With hubs the dot product is too noisy to go by
    /// alone, so it only corrects what the degrees suggest.
    pub fn matches(&self, other: &Self) -> f64 {
        let by_degrees = (self.rows * other.degree()).min(other.rows * self.degree());
        let error = DEVIATIONS * (self.dot(self) * other.dot(other) / COUNTERS as f64).sqrt();
        by_degrees.clamp(self.dot(other) - error, self.dot(other) + error).max(0.0)
    }

    /// About the fewest distinct values that the column can have.
    pub fn least_distinct(&self) -> f64 {
        self.rows / self.degree()
    }

    /// How many rows have a given row's value, on average.
    fn degree(&self) -> f64 {
        (self.dot(self) / self.rows.max(1.0)).max(1.0)
    }

    fn dot(&self, other: &Self) -> f64 {
        self.counters.iter().zip(&other.counters).map(|(a, b)| a * b).sum()
    }
}
