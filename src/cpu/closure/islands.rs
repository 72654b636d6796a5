//! The weak components of a closure's matrices, in groups.

use std::sync::atomic::AtomicU32;

use rayon::prelude::*;

use crate::cpu::forest::Forest;
use crate::cpu::parts;
use crate::error::Result;
use crate::kernel::Offer;
use crate::kernel::closure::{Islands, Matrices};
use crate::limits::Limits;

/// A group takes components for as long as each of its rows fits a line.
const GROUP_VERTICES: usize = super::row::LINE;
/// Fewer vertices than this have short bitmaps as they are.
const LEAST_VERTICES: usize = 1 << 12;

/// Declines if one component has most of the vertices, as a copy would then gain nothing.
pub(super) fn find(matrices: &Matrices, limits: &Limits) -> Offer<Islands> {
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
    Ok(Some(Islands { vertices, positions, groups }))
}

fn roots(matrices: &Matrices, limits: &Limits) -> Result<Vec<u32>> {
    let parents: Vec<AtomicU32> = (0..matrices.vertices as u32).map(AtomicU32::new).collect();
    let forest = Forest(&parents);
    for matrix in &matrices.given {
        parts::map(&parts::balanced(matrices.vertices, &[&matrix.rows]), &|rows| {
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
