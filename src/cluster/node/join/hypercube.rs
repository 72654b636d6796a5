//! The hypercube shuffle, for a join whose partial results would be larger than its inputs.
//!
//! The workers are the cells of a grid, with an axis for each of some variables. A row goes to every cell that
//! agrees with the hashes of its variables, so the rows of a match meet in exactly one.

use super::Join;
use super::sizes::Sizes;
use crate::cluster::node::Node;
use crate::cluster::owners::hashes;
use crate::error::Result;
use crate::exec::{Relation, scramble};
use crate::storage::Batch;

#[derive(Clone, Copy)]
enum Axis {
    Variable(usize),
    /// The rows of an atom, dealt out in turn. It serves a join with no equality.
    Rows(usize),
}

/// Each axis, and its length. A worker's number has a digit for each, the lowest first.
#[derive(Clone)]
pub(super) struct Hypercube(Vec<(Axis, usize)>);

impl Axis {
    fn splits(self, join: Join, input: usize) -> bool {
        match self {
            Self::Variable(variable) => join.column_of(input, variable).is_some(),
            Self::Rows(atom) => atom == input,
        }
    }
}

impl Hypercube {
    /// The grid that sends a worker least, with its cost, of those that split every large input. Some workers
    /// may be idle, as a prime number of them makes no grid.
    pub fn cheapest(sizes: &Sizes) -> Option<(f64, Self)> {
        let (join, nodes) = (sizes.join, sizes.nodes);
        let variables = join.shared_variables().into_iter().map(Axis::Variable);
        let point = Self(
            variables.chain((0..join.select.atoms.len()).map(Axis::Rows)).map(|axis| (axis, 1)).collect(),
        );
        let grid = |cells| {
            prime_factors(cells).into_iter().try_fold(point.clone(), |grid, by| grid.grown(by, sizes))
        };
        let splits_all = |grid: &Self| {
            (0..join.parts.len()).all(|input| !sizes.is_large(input) || grid.pieces(join, input) > 1)
        };
        let grids = (nodes / 2 + 1..=nodes).rev().filter_map(grid).filter(splits_all);
        grids.map(|grid| (grid.load(sizes) * (nodes - 1) as f64, grid)).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// With the axis that helps most made longer by a `factor`.
    fn grown(&self, factor: usize, sizes: &Sizes) -> Option<Self> {
        let longer = |axis: usize| {
            let mut grid = self.clone();
            grid.0[axis].1 *= factor;
            (grid.load(sizes), grid)
        };
        (0..self.0.len()).map(longer).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, grid)| grid)
    }

    /// The values that a cell gets.
    fn load(&self, sizes: &Sizes) -> f64 {
        let piece = |(input, &rows): (usize, &usize)| {
            sizes.values(input, rows as f64) / self.pieces(sizes.join, input) as f64
        };
        sizes.rows.iter().enumerate().map(piece).sum()
    }

    /// How many pieces an input is split into.
    fn pieces(&self, join: Join, input: usize) -> usize {
        self.0.iter().filter(|(axis, _)| axis.splits(join, input)).map(|(_, length)| length).product()
    }

    /// The piece of an input that a worker gets, unless it is idle.
    fn piece_at(&self, join: Join, input: usize, mut worker: usize) -> Option<usize> {
        let mut piece = 0;
        for &(axis, length) in &self.0 {
            if axis.splits(join, input) {
                piece = piece * length + worker % length;
            }
            worker /= length;
        }
        (worker == 0).then_some(piece)
    }

    /// Splits a worker's `rows` of an input. It starts to deal at its own number.
    fn split(&self, join: Join, input: usize, rows: &Batch, worker: usize) -> Vec<Batch> {
        let mut piece_of = vec![0; rows.rows];
        for &(axis, length) in self.0.iter().filter(|(axis, length)| *length > 1 && axis.splits(join, input))
        {
            let key = if let Axis::Variable(variable) = axis {
                join.column_of(input, variable).zip(Some(variable))
            } else {
                None
            };
            let hashes = key.map(|(column, variable)| (hashes(&rows.columns[column]), variable as u64));
            for (row, piece) in piece_of.iter_mut().enumerate() {
                let place = match &hashes {
                    Some((hashes, seed)) => (scramble(hashes[row] ^ seed) >> 32) as usize,
                    None => row + worker,
                };
                *piece = *piece * length + place % length;
            }
        }
        let mut pieces = vec![Vec::new(); self.pieces(join, input)];
        piece_of.into_iter().zip(0..).for_each(|(piece, row)| pieces[piece].push(row));
        pieces.iter().map(|piece| rows.take(piece)).collect()
    }
}

impl Node<'_> {
    /// This worker's piece of an input.
    pub(super) fn send_to_cells(&self, join: Join, cube: &Hypercube, input: usize) -> Result<Relation> {
        let (part, here) = (&join.parts[input].rows, self.mesh.index);
        let pieces = cube.split(join, input, &part.batch()?, here);
        let share = |worker| match cube.piece_at(join, input, worker) {
            Some(piece) => pieces[piece].clone(),
            None => Batch::empty(part.schema()),
        };
        let arrived = self.deliver((0..self.mesh.nodes).map(share).collect(), part.schema())?;
        Ok(Batch::concat(part.schema(), &arrived)?.into())
    }
}

/// The largest first.
fn prime_factors(number: usize) -> Vec<usize> {
    match (2..=number).find(|&factor| number.is_multiple_of(factor)) {
        Some(least) => [prime_factors(number / least), vec![least]].concat(),
        None => Vec::new(),
    }
}
