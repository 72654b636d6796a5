//! Keeping every row of the input apart, for a graph whose edges have properties.

use super::spool::{EdgeBlock, PendingBlock};
use super::{Duplicates, Sorter};
use crate::error::{Error, Result};
use crate::storage::graph::{Csr, Weights};
use crate::storage::{Buffer, ColumnWriter, Series, Type, Workspace};

/// The other columns of the edges so far.
pub(super) struct RowSpool {
    columns: Vec<ColumnWriter>,
    /// The number of each block's first row.
    starts: Vec<i32>,
}

/// The input's rows, and where they belong in an [`EdgeTable`](crate::storage::graph::EdgeTable).
pub(crate) struct NumberedRows {
    pub csr: Csr,
    /// The row that each entry stands for.
    pub numbers: Buffer<u32>,
    /// These two are in the input's order.
    pub weights: Series,
    pub columns: Vec<Series>,
}

impl RowSpool {
    pub fn new(types: &[Type], workspace: &Workspace) -> Result<Self> {
        let columns = types.iter().map(|ty| ColumnWriter::new(ty, workspace)).collect::<Result<_>>()?;
        Ok(Self { columns, starts: Vec::new() })
    }

    pub fn push(&mut self, first_row: i32, columns: &[Series], workspace: &Workspace) -> Result<()> {
        self.starts.push(first_row);
        self.columns.iter_mut().zip(columns).try_for_each(|(all, part)| all.append(part, workspace))
    }

    /// `blocks` gives a block for each push. `sorter` is that of the matrix.
    pub fn finish<'a>(
        self,
        blocks: impl Fn() -> Vec<PendingBlock<'a>>,
        sorter: &Sorter,
    ) -> Result<NumberedRows> {
        let numbered = |(block, first): (PendingBlock<'a>, i32)| -> PendingBlock<'a> {
            Box::new(move || {
                let block = block()?;
                Ok(EdgeBlock {
                    weights: Weights::I32((first..).take(block.sources.len()).collect()),
                    ..block
                })
            })
        };
        let profile = Weights::I32(vec![0, i32::MAX].into()).profile()?;
        let sorted = Sorter { profile, duplicates: Duplicates::Keep, ..*sorter }
            .sort(blocks().into_iter().zip(self.starts).map(numbered).collect(), None)?;
        let numbers = if let Weights::I32(numbers) = &sorted.weights { numbers.regroup() } else { None };
        let ty = if sorter.profile.kind().is_integer() { Type::Long } else { Type::Double };
        let weights = |block: PendingBlock| {
            block().map(|block| Series::of(&block.weights.column(0..block.sources.len(), &ty)))
        };
        Ok(NumberedRows {
            numbers: numbers.ok_or_else(|| Error::internal("row numbers that are not ints"))?,
            csr: sorted.csr,
            weights: Series::of_parts(&ty, blocks().into_iter(), weights, sorter.workspace)?,
            columns: self.columns.into_iter().map(ColumnWriter::finish).collect::<Result<_>>()?,
        })
    }
}
