//! Solving apart the groups of vertices that no edge joins.
//!
//! Every pair of a closure lies within one weak component of the given matrices. A few small
//! components, renumbered from zero, have rows that are short bitmaps and fit the nearest cache,
//! and they need no barrier between their rounds and those of other groups.

use std::ops::Range;

use super::{Matrices, Pairs};
use crate::error::Result;
use crate::kernel::Offer;
use crate::kernel::simd::prefetch;
use crate::limits::{Limits, check_addressable};
use crate::parallel;
use crate::storage::{Csr, Segments, zeroed_vec};

/// Groups of whole weak components.
pub(crate) struct Islands {
    /// Component after component, each in ascending order.
    pub vertices: Vec<u32>,
    /// Each vertex's position there.
    pub positions: Vec<u32>,
    pub groups: Vec<Range<usize>>,
}

impl Islands {
    /// `solve` gives the same number of relations for each group.
    pub(super) fn solve(
        &self,
        whole: &Matrices,
        limits: &Limits,
        solve: &(dyn Fn(&Matrices) -> Offer<Vec<Pairs>> + Sync),
    ) -> Offer<Vec<Pairs>> {
        let lease = limits.empty_lease();
        let solve_group = |group: &Range<usize>| {
            let given = whole.given.iter().map(|matrix| self.restrict(matrix, group)).collect();
            let relations = solve(&Matrices { vertices: group.len(), given })?;
            // Every column is held twice in the end.
            lease.grow(
                relations.iter().flatten().flatten().map(|column| 2 * size_of_val(&column[..])).sum(),
            )?;
            Ok(relations)
        };
        let solved: Option<Vec<_>> = parallel::try_map(&self.groups, solve_group)?.into_iter().collect();
        let Some(solved) = solved else { return Ok(None) };
        let relation = |relation: usize| {
            let column =
                |end: usize| self.join(solved.iter().map(|group| &group[relation][end][..]).collect());
            Ok([column(0)?, column(1)?])
        };
        (0..solved.first().map_or(0, Vec::len)).map(relation).collect::<Result<_>>().map(Some)
    }

    /// Each pass has loads that do not wait for each other, since nearly all miss the cache.
    fn restrict(&self, matrix: &Csr, group: &Range<usize>) -> Csr {
        let fetched_row = |&vertex: &u32| {
            let row = matrix.row(vertex as usize);
            prefetch(row.as_ptr());
            row
        };
        let rows: Vec<&[u32]> = self.vertices[group.clone()].iter().map(fetched_row).collect();
        let mut neighbors = rows.concat();
        neighbors
            .iter_mut()
            .for_each(|neighbor| *neighbor = self.positions[*neighbor as usize] - group.start as u32);
        Csr { rows: Segments::from_lengths(rows.iter().map(|row| row.len())), neighbors: neighbors.into() }
    }

    /// One column, from a piece for each group in that group's own numbers.
    fn join(&self, pieces: Vec<&[u32]>) -> Result<Vec<u32>> {
        const ROWS_PER_TASK: usize = 1 << 16;
        let rows = pieces.iter().map(|piece| piece.len()).sum();
        check_addressable(rows)?;
        let mut column = zeroed_vec(rows);
        let mut rest = &mut column[..];
        let mut tasks = Vec::new();
        for (piece, group) in pieces.into_iter().zip(&self.groups) {
            for chunk in piece.chunks(ROWS_PER_TASK) {
                let vertices = &self.vertices[group.clone()];
                tasks.extend(rest.split_off_mut(..chunk.len()).map(|place| (place, chunk, vertices)));
            }
        }
        parallel::for_each(tasks, |(place, chunk, vertices)| {
            place.iter_mut().zip(chunk).for_each(|(slot, &local)| *slot = vertices[local as usize]);
        });
        Ok(column)
    }
}
