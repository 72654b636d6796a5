//! Measures a join's inputs, and tells from that what an exchange would cost.

use super::Join;
use crate::cluster::node::{Destination, Node, Partition};
use crate::error::Result;

/// The rows that are looked at to tell how many are already with their owner.
const SAMPLE: usize = 64;
/// What a loop moves once is weighed against this many passes of what it moves every time.
const EXPECTED_PASSES: f64 = 16.0;
/// Where the rows of a vertex table mostly are already.
const BY_KEY: Destination = Destination::OwnerOf(0);

/// The same on all workers. A cost is the values that they would send, all together.
pub(super) struct Sizes<'a> {
    pub join: Join<'a>,
    pub nodes: usize,
    small_rows: usize,
    /// Of each input, on all workers together.
    pub rows: Vec<usize>,
    /// Whether each input is surely at the owners of its first column.
    is_by_key: Vec<bool>,
    /// An input, a shuffle, and about how many rows that would move.
    shuffles: Vec<(usize, Destination, usize)>,
}

impl Node<'_> {
    pub(super) fn measure_join<'a>(&self, join: Join<'a>) -> Result<Sizes<'a>> {
        let parts = join.parts;
        let shuffles =
            Vec::from_iter(join.keys().into_iter().map(|(input, at, _)| (input, Destination::OwnerOf(at))));
        let rows = parts.iter().map(|part| part.rows.len());
        let misplaced = parts.iter().map(|part| Ok((!self.is_surely_placed(&part.rows, BY_KEY)?).into()));
        let moving = shuffles.iter().map(|&(input, to)| self.rows_to_shuffle(&parts[input], to));
        let totals = self.totals(rows.chain(misplaced).chain(moving).collect::<Result<_>>()?)?;
        let (rows, rest) = totals.split_at(parts.len());
        let (misplaced, moving) = rest.split_at(parts.len());
        Ok(Sizes {
            join,
            nodes: self.mesh.nodes,
            small_rows: self.small_rows(),
            rows: rows.to_vec(),
            is_by_key: misplaced.iter().map(|&workers| workers == 0).collect(),
            shuffles: shuffles
                .into_iter()
                .zip(moving)
                .map(|((input, to), &rows)| (input, to, rows))
                .collect(),
        })
    }

    fn rows_to_shuffle(&self, part: &Partition, to: Destination) -> Result<usize> {
        if part.is_replicated() || part.moved(to).is_some() || self.is_surely_placed(&part.rows, to)? {
            return Ok(0);
        }
        let batch = part.rows.like_its_rows()?;
        let sample: Vec<u32> = (0..batch.rows as u32).step_by((batch.rows / SAMPLE).max(1)).collect();
        let staying = self.rows_by_node(&batch.take(&sample), to)[self.mesh.index].len();
        Ok(part.rows.len()? * (sample.len() - staying) / sample.len().max(1))
    }
}

impl Sizes<'_> {
    /// Whether an input is too large to be on every worker.
    pub fn is_large(&self, input: usize) -> bool {
        self.nodes > 1 && self.rows[input] > self.small_rows && !self.join.parts[input].is_replicated()
    }

    /// The rows of other workers that one may hold of an input: as many as it has of the largest anyway.
    pub fn share(&self) -> usize {
        self.small_rows.max(self.rows.iter().max().map_or(0, |rows| rows / self.nodes))
    }

    /// The values in some rows of an input.
    pub fn values(&self, input: usize, rows: f64) -> f64 {
        rows * self.join.parts[input].rows.schema().len() as f64
    }

    /// The cost of sending every row of an input to all other workers.
    pub fn broadcast(&self, input: usize) -> f64 {
        self.values(input, self.rows[input] as f64) * (self.nodes - 1) as f64
    }

    /// The cost of an exchange whose result the workers keep.
    pub fn cost(&self, input: usize, to: Destination) -> f64 {
        let part = &self.join.parts[input];
        let once = match to {
            _ if part.is_replicated() => 0.0,
            Destination::Everywhere => self.broadcast(input),
            _ => {
                let shuffle = self.shuffles.iter().find(|shuffle| (shuffle.0, shuffle.1) == (input, to));
                shuffle.map_or(0.0, |&(.., rows)| self.values(input, rows as f64))
            }
        };
        if part.is_invariant { once / EXPECTED_PASSES } else { once }
    }

    /// No exchange in place of one that would surely move nothing.
    pub fn unless_idle(&self, input: usize, to: Destination) -> Destination {
        if to == BY_KEY && self.is_by_key[input] { Destination::Here } else { to }
    }
}
