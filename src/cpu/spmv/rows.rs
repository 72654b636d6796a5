//! Products that walk the compressed rows.

use std::ops::Range;

use super::Product;
use super::terms::Terms;
use crate::cpu::edge_batch::{BatchedTerm, Direction, EdgeBatch};
use crate::cpu::monoid::{Monoid, numbers};
use crate::cpu::totals::Band;
use crate::cpu::{Cpu, parts, presence};
use crate::error::Result;
use crate::kernel::simd::Simd;
use crate::kernel::{Edges, eval};
use crate::storage::{Bitmap, Column, Csr, Value};

/// The rows of the present targets.
struct Rows<'a> {
    csr: &'a Csr,
    targets: Option<&'a Bitmap>,
}

impl<'a> Rows<'a> {
    fn new(edges: &Edges<'a>) -> Result<Self> {
        Ok(Self { csr: edges.graph.incoming.csr.get()?, targets: edges.present_targets()? })
    }

    fn bands(&self) -> Vec<Range<usize>> {
        parts::balanced(self.csr.rows.len(), &[&self.csr.rows])
    }

    fn work(&self, rows: &Range<usize>) -> (Range<usize>, usize) {
        let offsets = &self.csr.rows;
        (offsets.offset(rows.start)..offsets.offset(rows.end), parts::grain(offsets.extent().len()))
    }

    /// Visits each row that has entries within `work`, with those entries.
    #[inline(always)]
    fn for_each(
        &self,
        rows: Range<usize>,
        work: Range<usize>,
        mut visit: impl FnMut(usize, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        for row in presence::members(self.targets, rows) {
            let entries = self.csr.rows.range(row);
            let entries = entries.start.max(work.start)..entries.end.min(work.end);
            if !entries.is_empty() {
                visit(row, entries)?;
            }
        }
        Ok(())
    }
}

/// A constant term. With every source present, only the offsets are read.
pub(super) struct Counted<'a, M: Monoid> {
    rows: Rows<'a>,
    sources: Option<&'a Bitmap>,
    constant: M::Item,
    one_is_enough: bool,
}

impl<'a, M: Monoid> Counted<'a, M> {
    pub fn new(edges: &Edges<'a>, constant: &Value, one_is_enough: bool) -> Result<Self> {
        let constant = numbers(&Column::repeat(constant, 1))?[0];
        Ok(Self { rows: Rows::new(edges)?, sources: edges.present_sources()?, constant, one_is_enough })
    }
}

impl<M: Monoid> Product<M> for Counted<'_, M> {
    fn method(&self) -> &'static str {
        "count"
    }

    fn bands(&self) -> Vec<Range<usize>> {
        if self.sources.is_some() { self.rows.bands() } else { parts::even(self.rows.csr.rows.len()) }
    }

    fn work(&self, rows: &Range<usize>) -> (Range<usize>, usize) {
        let (entries, grain) = self.rows.work(rows);
        (entries.clone(), if self.sources.is_some() { grain } else { entries.len() })
    }

    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()> {
        self.rows.for_each(band.rows.clone(), work, |row, entries| {
            let neighbors = &self.rows.csr.neighbors[entries];
            let count = match self.sources {
                None => neighbors.len(),
                Some(sources) if self.one_is_enough => usize::from(presence::has_any(sources, neighbors)),
                Some(sources) => presence::count_among(sources, neighbors),
            };
            if count > 0 {
                band.add(row, M::repeat(self.constant, count));
            }
            Ok(())
        })
    }
}

/// Any term. Gathering a batch apart from folding it keeps many loads in flight, as no branch
/// on the length of a row comes between them.
pub(super) struct RowBatches<'a> {
    rows: Rows<'a>,
    term: BatchedTerm<'a>,
    simd: Simd,
}

impl<'a> RowBatches<'a> {
    pub fn new(cpu: &Cpu, edges: &Edges<'a>) -> Result<Self> {
        let term = BatchedTerm::new(edges, Direction::Pull)?.given_present_rows();
        Ok(Self { rows: Rows::new(edges)?, term, simd: cpu.simd })
    }

    fn drain<M: Monoid>(&self, batch: &mut EdgeBatch, band: &mut Band<M>) -> Result<()> {
        let list = self.term.list(batch, self.term.reads_rows())?;
        if let Some(terms) = Terms::<M>::of(&self.term, &list, self.simd)? {
            self.simd.run(
                #[inline(always)]
                || {
                    let items: &[M::Item] = &terms.items;
                    for (row, edges) in batch.runs().filter(|(_, edges)| terms.any_passed(edges.clone())) {
                        band.add(row, M::fold(&items[edges]));
                    }
                },
            );
        }
        batch.clear();
        Ok(())
    }
}

impl<M: Monoid> Product<M> for RowBatches<'_> {
    fn method(&self) -> &'static str {
        "row batches"
    }

    fn bands(&self) -> Vec<Range<usize>> {
        self.rows.bands()
    }

    fn work(&self, rows: &Range<usize>) -> (Range<usize>, usize) {
        self.rows.work(rows)
    }

    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()> {
        let mut batch = EdgeBatch::default();
        self.rows.for_each(band.rows.clone(), work, |row, mut entries| {
            while let room = eval::BATCH - batch.len()
                && entries.len() > room
            {
                batch.push(row as u32, entries.start..entries.start + room);
                entries.start += room;
                self.drain(&mut batch, band)?;
            }
            batch.push(row as u32, entries);
            if batch.is_full() { self.drain(&mut batch, band) } else { Ok(()) }
        })?;
        if batch.len() > 0 { self.drain(&mut batch, band) } else { Ok(()) }
    }
}
