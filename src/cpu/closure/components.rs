//! Solves a closure separately on each group of weak components.
//!
//! Every pair of a closure lies within one weak component of the given matrices. A few small components,
//! renumbered from zero, have rows that are short bitmaps and fit the nearest cache, and they need no barrier
//! between their rounds and those of other groups.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use rayon::prelude::*;

use super::{Matrices, Pairs};
use crate::cpu::forest::Forest;
use crate::cpu::parts;
use crate::error::Result;
use crate::kernel::simd::prefetch;
use crate::limits::{Limits, check_addressable};
use crate::parallel::{self, ROWS_PER_TASK};
use crate::storage::{Csr, Segments};

/// A group takes more components for as long as a bitmap over its vertices fits one cache line.
const GROUP_VERTICES: usize = super::row::LINE;
/// With fewer vertices than this, bitmaps are already short.
const LEAST_VERTICES: usize = 1 << 12;

/// Groups of whole weak components.
pub(super) struct WeakComponents {
    /// The vertices, sorted by component and then by number.
    vertices: Vec<u32>,
    /// Each vertex's position in `vertices`.
    positions: Vec<u32>,
    groups: Vec<Range<usize>>,
}

impl WeakComponents {
    /// `None` if one component has most of the vertices, as a copy would then gain nothing.
    pub fn find(matrices: &Matrices, limits: &Limits) -> Result<Option<Self>> {
        let count = matrices.vertices;
        if count < LEAST_VERTICES {
            return Ok(None);
        }
        let _lease = limits.lease(4 * count * size_of::<u32>())?;
        let roots = roots(matrices, limits)?;
        let mut cursors = vec![0u32; count];
        roots.iter().for_each(|&root| cursors[root as usize] += 1);
        if cursors.iter().any(|&size| size as usize > count / 2) {
            return Ok(None);
        }
        let (mut groups, mut group) = (Vec::new(), 0..0);
        for cursor in &mut cursors {
            let size = std::mem::replace(cursor, group.end as u32) as usize;
            if size > 0 && !group.is_empty() && group.len() + size > GROUP_VERTICES {
                groups.push(group.clone());
                group.start = group.end;
            }
            group.end += size;
        }
        groups.push(group);
        let (mut vertices, mut positions) = (vec![0; count], roots);
        for (vertex, position) in (0..).zip(&mut positions) {
            let cursor = &mut cursors[*position as usize];
            (*position, vertices[*cursor as usize]) = (*cursor, vertex);
            *cursor += 1;
        }
        Ok(Some(Self { vertices, positions, groups }))
    }

    /// `solve` gives the same number of relations for each group.
    pub fn solve(
        &self,
        whole: &Matrices,
        limits: &Limits,
        solve: &(dyn Fn(&Matrices) -> Result<Vec<Pairs>> + Sync),
    ) -> Result<Vec<Pairs>> {
        let lease = limits.empty_lease();
        let solved = parallel::try_map(self.groups.iter().cloned(), |group| {
            let given = whole.given.iter().map(|matrix| self.restrict(matrix, &group)).collect();
            let relations = solve(&Matrices { vertices: group.len(), given })?;
            // Every column is held twice in the end.
            lease.grow(relations.iter().flatten().map(|column| 2 * size_of_val(&column[..])).sum())?;
            Ok(relations)
        })?;
        let column = |relation: usize, end: usize| {
            self.join(solved.iter().map(|group| &group[relation][end][..]).collect())
        };
        (0..solved.first().map_or(0, Vec::len))
            .map(|relation| Ok([column(relation, 0)?, column(relation, 1)?]))
            .collect()
    }

    /// The group's rows, renumbered. Nearly all loads miss the cache, so each pass keeps them independent.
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

    /// Concatenates the groups' columns, and maps their local numbers back to vertices.
    fn join(&self, pieces: Vec<&[u32]>) -> Result<Vec<u32>> {
        check_addressable(pieces.iter().map(|piece| piece.len()).sum())?;
        let chunks = pieces.into_iter().zip(&self.groups).flat_map(|(piece, group)| {
            piece.chunks(2 * ROWS_PER_TASK).map(|chunk| (chunk.len(), (chunk, &self.vertices[group.clone()])))
        });
        Ok(parts::concat(chunks.collect(), |(chunk, vertices), place: &mut [u32]| {
            place.iter_mut().zip(chunk).for_each(|(slot, &local)| *slot = vertices[local as usize]);
        }))
    }
}

fn roots(matrices: &Matrices, limits: &Limits) -> Result<Vec<u32>> {
    let parents: Vec<AtomicU32> = (0..matrices.vertices as u32).map(AtomicU32::new).collect();
    let forest = Forest(&parents);
    for matrix in &matrices.given {
        parallel::try_map(parts::balanced(matrices.vertices, &[&matrix.rows]), |rows| {
            let entries = matrix.rows.offset(rows.start)..matrix.rows.offset(rows.end);
            let targets = &matrix.neighbors[entries.clone()];
            matrix
                .rows_of(entries)
                .into_iter()
                .zip(targets)
                .for_each(|(source, &target)| forest.link(source, target));
            limits.check()
        })?;
    }
    Ok((0..matrices.vertices as u32).into_par_iter().map(|vertex| forest.root(vertex)).collect())
}
