//! The product of a bare source column with tiles.

use super::{TiledItems, loops};
use crate::cpu::monoid::{Monoid, numbers};
use crate::cpu::selection::Selection;
use crate::cpu::spmv::{Layout, Product};
use crate::cpu::totals::Band;
use crate::cpu::{Cpu, parts, presence};
use crate::error::Result;
use crate::kernel::{Array, Edges};
use crate::storage::graph::{Tiles, with_width};
use crate::storage::{Bitmap, Csr};

/// Masks are applied to vertices, before and after, so that no entry pays for them.
pub(in crate::cpu::spmv) fn column<'a, M: Monoid>(
    cpu: &Cpu,
    edges: &Edges<'a>,
    tiles: &'a Tiles,
    array: &Array,
    reaches_all: bool,
) -> Result<Product<'a, M>> {
    let vertices = edges.graph.vertices();
    let (sources, targets) = (edges.present_sources()?, edges.present_targets()?);
    // Absent sources get the neutral item.
    let array = match edges.source {
        Some(table) if sources.is_some() => {
            let add_present = |band: &mut Band<M>| band.add_array(cpu.simd, array, &table.present);
            &cpu.totals(&parts::even(vertices), &add_present)?.1
        }
        _ => array,
    };
    let items = TiledItems::new(numbers(&array.slice(0..vertices)?)?);
    let add = move |band: &mut Band<M>, work| {
        for (tile, entries, groups) in tiles.by_tile(work) {
            let items = items.tile(tile, entries);
            for records in groups {
                with_width!(records.width, WIDTH => loops::add_items::<M, WIDTH>(records, items, &mut band.totals));
            }
        }
        Ok(())
    };
    let csr = if reaches_all { None } else { Some(edges.graph.incoming.csr.get()?) };
    let finish = move |band: &mut Band<M>| {
        if let Some(targets) = targets {
            let words = &targets.words[parts::words_of(&band.rows)];
            for (totals, word) in band.totals.chunks_mut(parts::WORD).zip(words) {
                let absent = !word & u64::MAX >> (parts::WORD - totals.len());
                Bitmap::ones(absent).for_each(|bit| totals[bit as usize] = M::identity());
            }
        }
        csr.into_iter().for_each(|csr| mark_reached(band, csr, sources, targets));
        Ok(())
    };
    Ok(Product { finish: Some(Box::new(finish)), ..Product::new("tiles", Layout::Tiles(tiles), add) })
}

/// A row whose total is not the identity was reached. Only the others need their neighbours read.
fn mark_reached<M: Monoid>(
    band: &mut Band<M>,
    csr: &Csr,
    sources: Option<&Bitmap>,
    targets: Option<&Bitmap>,
) {
    let has_moved = |total: &M::Total| (*total < M::identity()) | (*total > M::identity());
    let moved = Selection::flagged(band.totals.iter().map(has_moved).collect());
    moved.set_bits(&mut band.reached, band.rows.len());
    for (word, index) in band.reached.iter_mut().zip(parts::words_of(&band.rows)) {
        for bit in Bitmap::ones(!*word & presence::word(targets, index, band.rows.end)) {
            let neighbors = csr.row(index * parts::WORD + bit as usize);
            let has_source = |sources| presence::has_any(sources, neighbors);
            *word |= u64::from(sources.map_or(!neighbors.is_empty(), has_source)) << bit;
        }
    }
}
