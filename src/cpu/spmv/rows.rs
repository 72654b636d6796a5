//! Products over the CSR rows.

use std::ops::Range;

use super::Product;
use super::terms::Terms;
use crate::cpu::edge_batch::{Direction, EdgeBatch, EdgeView};
use crate::cpu::monoid::{Monoid, numbers};
use crate::cpu::parts::{self, WORD};
use crate::cpu::totals::Band;
use crate::cpu::{Cpu, presence};
use crate::error::Result;
use crate::kernel::simd::{Simd, prefetch_stream, vectorize};
use crate::kernel::{Array, Edges, eval};
use crate::storage::{Bitmap, Buffer, Column, Csr, Value};

/// The rows of the present targets.
struct TargetRows<'a> {
    csr: &'a Csr,
    targets: Option<&'a Bitmap>,
}

impl<'a> TargetRows<'a> {
    fn new(edges: &Edges<'a>) -> Result<Self> {
        Ok(Self { csr: edges.graph.incoming.csr.get()?, targets: edges.present_targets()? })
    }

    /// The rows of one word of the bitmap that have entries within `work`, with those entries.
    #[inline(always)]
    fn of_word(&self, index: usize, work: &Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let present = presence::word(self.targets, index, self.csr.rows.len());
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
            for (row, entries) in self.of_word(index, &work) {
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
pub(super) struct Counted<'a, M: Monoid> {
    rows: TargetRows<'a>,
    sources: Option<&'a Bitmap>,
    constant: M::Item,
    one_is_enough: bool,
}

impl<'a, M: Monoid> Counted<'a, M> {
    pub fn new(edges: &Edges<'a>, constant: &Value, one_is_enough: bool) -> Result<Self> {
        let constant = numbers(&Column::repeat(constant, 1))?[0];
        Ok(Self { rows: TargetRows::new(edges)?, sources: edges.present_sources()?, constant, one_is_enough })
    }
}

impl<M: Monoid> Product<M> for Counted<'_, M> {
    fn method(&self) -> &'static str {
        "count"
    }

    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()> {
        self.rows.fold(band, work, |neighbors| {
            let count = match self.sources {
                None => neighbors.len(),
                Some(sources) if self.one_is_enough => usize::from(presence::has_any(sources, neighbors)),
                Some(sources) => presence::count_among(sources, neighbors),
            };
            (count > 0).then(|| M::repeat(self.constant, count))
        });
        Ok(())
    }
}

/// A term that is just a column of the source, with every source present.
pub(super) struct RowColumn<'a, M: Monoid> {
    rows: TargetRows<'a>,
    items: Buffer<M::Item>,
}

impl<'a, M: Monoid> RowColumn<'a, M> {
    pub fn new(edges: &Edges<'a>, array: &Array) -> Result<Self> {
        Ok(Self { rows: TargetRows::new(edges)?, items: numbers(&array.slice(0..edges.graph.vertices())?)? })
    }
}

impl<M: Monoid> Product<M> for RowColumn<'_, M> {
    fn method(&self) -> &'static str {
        "rows"
    }

    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()> {
        const STEP: usize = 8;
        let items: &[M::Item] = &self.items;
        self.rows.fold(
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
                Some(
                    rest.iter()
                        .fold(total, |total, &source| M::combine(total, M::lift(items[source as usize]))),
                )
            },
        );
        Ok(())
    }
}

/// Any term. Gathering a batch apart from folding it keeps many loads in flight, as no branch
/// on the length of a row comes between them.
pub(super) struct RowBatches<'a> {
    rows: TargetRows<'a>,
    term: EdgeView<'a>,
    simd: Simd,
}

impl<'a> RowBatches<'a> {
    pub fn new(cpu: &Cpu, edges: &Edges<'a>) -> Result<Self> {
        let term = EdgeView::new(edges, Direction::Pull)?.given_present_rows();
        Ok(Self { rows: TargetRows::new(edges)?, term, simd: cpu.simd })
    }

    fn drain<M: Monoid>(&self, batch: &mut EdgeBatch, band: &mut Band<M>) -> Result<()> {
        let list = self.term.list(batch);
        if let Some(terms) = Terms::<M>::of(&self.term, &list, self.simd)? {
            vectorize!(self.simd, || {
                let items: &[M::Item] = &terms.items;
                for (row, edges) in batch.runs().filter(|(_, edges)| terms.any_passed(edges.clone())) {
                    band.add(row, M::fold(&items[edges]));
                }
            });
        }
        batch.clear();
        Ok(())
    }
}

impl<M: Monoid> Product<M> for RowBatches<'_> {
    fn method(&self) -> &'static str {
        "row batches"
    }

    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()> {
        let mut batch = EdgeBatch::default();
        for index in parts::words_of(&band.rows) {
            for (row, mut entries) in self.rows.of_word(index, &work) {
                while !entries.is_empty() {
                    let end = entries.end.min(entries.start + eval::BATCH - batch.len());
                    batch.push(row as u32, entries.start..end);
                    entries.start = end;
                    if batch.is_full() {
                        self.drain(&mut batch, band)?;
                    }
                }
            }
        }
        if batch.len() > 0 { self.drain(&mut batch, band) } else { Ok(()) }
    }
}
