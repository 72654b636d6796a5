//! A table whose rows are taken for one origin at a time.

use std::sync::Arc;

use crate::error::Result;
use crate::exec::Relation;
use crate::exec::select::Index;
use crate::limits::Limits;
use crate::plan::Expr;
use crate::storage::{Batch, Column};

pub(in crate::exec) struct ByOrigin {
    /// In the order of the index.
    pub rows: Batch,
    pub column: usize,
    index: Arc<Index>,
}

impl ByOrigin {
    pub fn new(table: &Relation, column: usize, limits: &Limits) -> Result<Self> {
        let rows = table.batch()?;
        let key = Expr::Variable(column, rows.columns[column].ty());
        let index = Index::of(&rows.clone().into(), &[key].into(), limits)?;
        let arranged = (0..rows.columns.len()).map(|at| index.column(at).cloned());
        Ok(Self { rows: Batch::new(arranged.collect::<Result<_>>()?), column, index })
    }

    /// Each once.
    pub fn origins(&self) -> Column {
        let boundaries = self.index.boundaries();
        self.rows.columns[self.column].take(boundaries.split_last().map_or(&[], |(_, starts)| starts))
    }

    /// `origin` has one value.
    pub fn rows_of(&self, origin: &Column) -> Result<Batch> {
        let span = self.index.locate([origin].into_iter(), 1)?.remove(0);
        Ok(self.rows.slice(span.start as usize..span.end as usize))
    }
}
