//! Products over the CSR rows.

use std::ops::Range;

use super::terms::Terms;
use super::{Layout, Product};
use crate::cpu::edge_batch::{Direction, EdgeBatch, EdgeView};
use crate::cpu::monoid::{Monoid, numbers};
use crate::cpu::parts::{self, WORD};
use crate::cpu::presence;
use crate::cpu::totals::Band;
use crate::error::Result;
use crate::kernel::simd::{Simd, prefetch_stream, vectorize};
use crate::kernel::{Array, Edges, eval};
use crate::storage::{Bitmap, Column, Csr, Value};

/// The rows of the present targets.
struct TargetRows<'a> {
    csr: &'a Csr,
    targets: Option<&'a Bitmap>,
}

impl<'a> TargetRows<'a> {
    fn new(edges: &Edges<'a>) -> Result<Self> {
        Ok(Self { csr: edges.graph.incoming.csr.get()?, targets: edges.present_targets()? })
    }

    /// The `wanted` rows of one word of the bitmap that have entries within `work`, with those entries.
    #[inline(always)]
    fn among(
        &self,
        index: usize,
        wanted: u64,
        work: &Range<usize>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let present = wanted & presence::word(self.targets, index, self.csr.rows.len());
        Bitmap::ones(present).filter_map(move |bit| {
            let row = index * WORD + bit as usize;
            let entries = self.csr.rows.range(row);
            let entries = entries.start.max(work.start)..entries.end.min(work.end);
            (!entries.is_empty()).then_some((row, entries))
        })
    }

    /// Adds to each row the total of its neighbours, unless that is `None`.
    #[inline(always)]
    fn fold<M: Monoid>(
        &self,
        band: &mut Band<M>,
        work: Range<usize>,
        total: impl Fn(&[u32]) -> Option<M::Total>,
    ) {
        let neighbors: &[u32] = &self.csr.neighbors;
        let words = band.reached.iter_mut().zip(band.totals.chunks_mut(WORD));
        for (index, (reached, totals)) in parts::words_of(&band.rows).zip(words) {
            let mut word = 0;
            for (row, entries) in self.among(index, !0, &work) {
                if let Some(total) = total(&neighbors[entries]) {
                    totals[row % WORD] = M::combine(totals[row % WORD], total);
                    word |= 1 << (row % WORD);
                }
            }
            *reached |= word;
        }
    }
}

/// A constant term. With every source present, only the offsets are read.
pub(super) fn count<'a, M: Monoid>(
    edges: &Edges<'a>,
    constant: &Value,
    one_is_enough: bool,
) -> Result<Product<'a, M>> {
    let (rows, sources) = (TargetRows::new(edges)?, edges.present_sources()?);
    let constant: M::Item = numbers(&Column::repeat(constant, 1))?[0];
    let layout = if sources.is_some() { Layout::Rows } else { Layout::Offsets };
    Ok(Product::new("count", layout(&rows.csr.rows), move |band, work| {
        rows.fold(band, work, |neighbors| {
            let count = match sources {
                None => neighbors.len(),
                Some(sources) if one_is_enough => usize::from(presence::has_any(sources, neighbors)),
                Some(sources) => presence::count_among(sources, neighbors),
            };
            (count > 0).then(|| M::repeat(constant, count))
        });
        Ok(())
    }))
}

/// A term that is just a column of the source, with every source present.
pub(super) fn column<'a, M: Monoid>(edges: &Edges<'a>, array: &Array) -> Result<Product<'a, M>> {
    const STEP: usize = 8;
    let (rows, items) = (TargetRows::new(edges)?, numbers(&array.slice(0..edges.graph.vertices())?)?);
    Ok(Product::new("rows", Layout::Rows(&rows.csr.rows), move |band, work| {
        let items: &[M::Item] = &items;
        rows.fold(
            band,
            work,
            #[inline(always)]
            |neighbors| {
                let (steps, rest) = neighbors.as_chunks::<STEP>();
                let mut total = M::identity();
                for step in steps {
                    prefetch_stream(step);
                    total = M::combine(total, M::few::<STEP>(|index| items[step[index] as usize]));
                }
                prefetch_stream(rest);
                let add = |total, &source: &u32| M::combine(total, M::lift(items[source as usize]));
                Some(rest.iter().fold(total, add))
            },
        );
        Ok(())
    }))
}

/// Any term. Gathering a batch apart from folding it keeps many loads in flight, as no branch
/// on the length of a row comes between them.
///
/// If one edge that passes is enough, each row is read in growing pieces, until it has one.
pub(super) fn batches<'a, M: Monoid>(
    simd: Simd,
    edges: &Edges<'a>,
    one_is_enough: bool,
) -> Result<Product<'a, M>> {
    let (rows, view) = (TargetRows::new(edges)?, EdgeView::new(edges, Direction::Pull)?.given_present_rows());
    let cuts: &[usize] = if one_is_enough { &[0, 4, 16, 128, usize::MAX] } else { &[0, usize::MAX] };
    Ok(Product::new("row batches", Layout::Rows(&rows.csr.rows), move |band, work| {
        let mut batch = EdgeBatch::default();
        for &[from, to] in cuts.array_windows() {
            for (word, index) in parts::words_of(&band.rows).enumerate() {
                let finished = if from > 0 { band.reached[word] } else { 0 };
                for (row, all) in rows.among(index, !finished, &work) {
                    let mut entries = all.start + from.min(all.len())..all.start + to.min(all.len());
                    while !entries.is_empty() {
                        let end = entries.end.min(entries.start + eval::BATCH - batch.len());
                        batch.push(row as u32, entries.start..end);
                        entries.start = end;
                        if batch.is_full() {
                            drain(simd, &view, &mut batch, band)?;
                        }
                    }
                }
            }
            if batch.len() > 0 {
                drain(simd, &view, &mut batch, band)?;
            }
        }
        Ok(())
    }))
}

fn drain<M: Monoid>(simd: Simd, view: &EdgeView, batch: &mut EdgeBatch, band: &mut Band<M>) -> Result<()> {
    if let Some(terms) = Terms::<M>::of(view, &view.list(batch), simd)? {
        vectorize!(simd, || {
            let items: &[M::Item] = &terms.items;
            for (row, edges) in batch.runs().filter(|(_, edges)| terms.any_passed(edges.clone())) {
                band.add(row, M::fold(&items[edges]));
            }
        });
    }
    batch.clear();
    Ok(())
}
