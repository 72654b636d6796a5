//! The product of any term with tiles. A batch reads a cache-sized range of sources, and folds
//! without a branch on a row's length.

use std::ops::Range;

use super::{TiledItems, loops};
use crate::cpu::edge_batch::{Direction, EdgeList, EdgeView, select_weights};
use crate::cpu::monoid::{Monoid, numbers};
use crate::cpu::spmv::shape::{Shape, have_no_edges};
use crate::cpu::spmv::terms::Terms;
use crate::cpu::spmv::{Layout, Product};
use crate::cpu::totals::Band;
use crate::error::Result;
use crate::kernel::simd::{Simd, vectorize};
use crate::kernel::{Array, Edges, eval};
use crate::plan::EdgeInput;
use crate::storage::graph::{Records, Tiles, with_width};
use crate::storage::{Buffer, Weights};

/// `None` if the term reads weights that are not stored with the tiles.
pub(in crate::cpu::spmv) fn batches<'a, M: Monoid>(
    simd: Simd,
    edges: &Edges<'a>,
    tiles: &'a Tiles,
    shape: &'a Shape,
    reaches_all: bool,
) -> Result<Option<Product<'a, M>>> {
    // Where the term scales a column, only the factor is evaluated, and the column is never gathered.
    let (term, scaled, method) = match shape {
        Shape::Scaled(array, factor) if let Some(items) = scalable::<M>(edges, array)? => {
            (factor, Some(items), "scaled tiles")
        }
        _ => (edges.term, None, "tile batches"),
    };
    let weights = match term.reads(EdgeInput::Weight) {
        true => edges.graph.incoming.tile_weights.get()?.as_ref(),
        false => Some(&Weights::Unit),
    };
    let Some(weights) = weights else { return Ok(None) };
    let view = EdgeView::new(&Edges { term, ..*edges }, Direction::Pull)?;
    Ok(Some(Product::new(method, Layout::Tiles(tiles), move |band: &mut Band<M>, work| {
        let first_row = view.reads_rows().then_some(band.rows.start);
        for (tile, entries, groups) in tiles.by_tile(work) {
            let scaled = scaled.as_ref().map(|items| items.tile(tile, entries));
            let first_source = scaled.is_none().then_some(tile * Tiles::SIDE);
            for records in groups.flat_map(|records| records.batches(eval::BATCH)) {
                let list = list(simd, first_row, first_source, weights, records);
                let Some(terms) = Terms::<M>::of(&view, &list, simd)? else { continue };
                let width = records.width;
                with_width!(width, WIDTH => match scaled {
                    Some(items) => loops::add_scaled::<M, WIDTH>(records, items, &terms.items, &mut band.totals),
                    None => loops::add_values::<M, WIDTH>(records, &terms.items, &mut band.totals),
                });
                if !reaches_all {
                    for (index, &row) in records.rows.iter().enumerate() {
                        band.mark(row.into(), terms.any_passed(index * width..(index + 1) * width));
                    }
                }
            }
        }
        Ok(())
    })))
}

/// A filtered edge gets the factor zero. That cancels any item but an infinity or NaN.
fn scalable<M: Monoid>(edges: &Edges, array: &Array) -> Result<Option<TiledItems<M::Item>>> {
    if M::scale(M::NEUTRAL, M::NEUTRAL).is_none() || edges.present_sources()?.is_some() {
        return Ok(None);
    }
    let items = numbers(&array.slice(0..edges.graph.vertices())?)?;
    let survives_zero = |&item: &M::Item| M::scale(item, M::NEUTRAL) != Some(M::NEUTRAL);
    let survivors = |vertices: Range<usize>| {
        let items = &items[vertices];
        let has_any = items.iter().fold(false, |any, item| any | survives_zero(item));
        if has_any {
            items.iter().rfold(0, |word, item| word << 1 | u64::from(survives_zero(item)))
        } else {
            0
        }
    };
    let all_pass = edges.term.filter.is_none() && edges.present_targets()?.is_none();
    Ok((all_pass || have_no_edges(edges.graph, &survivors)?).then(|| TiledItems::new(items)))
}

/// The records as columns, with rows and sources only if their first is given.
/// It takes no monoid, so that it is compiled once.
fn list(
    simd: Simd,
    first_row: Option<usize>,
    first_source: Option<usize>,
    weights: &Weights,
    records: Records,
) -> EdgeList {
    let rows = |first| with_width!(records.width, WIDTH => widened::<WIDTH>(simd, first, records.rows));
    let neighbors = first_source.map(|first| widened::<1>(simd, first, records.columns)).unwrap_or_default();
    let weights = select_weights(weights, &[records.entries()]);
    EdgeList { len: records.columns.len(), rows: first_row.map(rows).unwrap_or_default(), neighbors, weights }
}

/// The vertices at these offsets from `first`, each `REPEATS` times.
fn widened<const REPEATS: usize>(simd: Simd, first: usize, offsets: &[u16]) -> Buffer<u32> {
    let mut vertices = vec![[0; REPEATS]; offsets.len()];
    let places = vertices.as_mut_slice();
    vectorize!(simd, move || {
        for (place, &offset) in places.iter_mut().zip(offsets) {
            *place = [first as u32 + u32::from(offset); REPEATS];
        }
    });
    vertices.into_flattened().into()
}
