//! How the tables of one reduction hold its columns.

use std::sync::Arc;

use super::totals;
use crate::error::{Error, Result};
use crate::exec::keys::{Codec, Words};
use crate::limits::Limits;
use crate::plan::{Fold, Reduction};
use crate::storage::{Batch, Column, Dictionary, Type};

/// What all the tables of one reduction share.
pub(crate) struct Layout {
    pub reduction: Reduction,
    pub schema: Vec<Type>,
    /// The columns that are compared, and so held as words: the keys, and those of each minimum or maximum.
    pub compared: Vec<usize>,
    pub codecs: Vec<Codec>,
    /// The other columns, each of which has [`Totals`](totals::Totals).
    pub added: Vec<usize>,
    pub limits: Limits,
}

/// A batch as a [`Table`](super::table::Table) takes it.
pub(crate) struct Encoded {
    pub words: Words,
    pub addends: Vec<Column>,
}

/// Whether a table can fold each row in as it comes. Any other fold needs its groups whole.
pub(super) fn is_streaming(fold: &Fold) -> bool {
    fold.extreme().is_some() || totals::of(fold).is_some()
}

impl Layout {
    /// `dictionaries` says which columns are expected to be dictionary-encoded. Plain ones may still come.
    pub fn new(
        reduction: &Reduction,
        schema: &[Type],
        dictionaries: Vec<Option<Arc<Dictionary>>>,
        limits: &Limits,
    ) -> Result<Self> {
        if let Some(fold) = reduction.folds.iter().find(|fold| !is_streaming(fold)) {
            return Err(Error::internal(format!("{fold:?} cannot be folded row by row")));
        }
        let (mut compared, mut added) = (Vec::from_iter(0..reduction.keys), Vec::new());
        for (fold, first) in reduction.placed_folds() {
            let columns = if fold.extreme().is_some() { &mut compared } else { &mut added };
            columns.extend(first..first + fold.width());
        }
        let codec = |&column: &usize| Codec::new(&schema[column], dictionaries[column].clone(), limits);
        let (codecs, limits) = (compared.iter().map(codec).collect(), limits.clone());
        Ok(Self { reduction: reduction.clone(), schema: schema.to_vec(), compared, codecs, added, limits })
    }

    pub fn like(reduction: &Reduction, batch: &Batch, limits: &Limits) -> Result<Self> {
        Self::new(reduction, &batch.types(), batch.columns.iter().map(Codec::dictionary_of).collect(), limits)
    }

    pub fn encode(&self, batch: &Batch) -> Result<Encoded> {
        let words =
            self.codecs.iter().zip(&self.compared).map(|(codec, &at)| codec.encode(&batch.columns[at]));
        let words = Words { rows: batch.rows, columns: words.collect::<Result<_>>()? };
        Ok(Encoded { words, addends: self.added.iter().map(|&at| batch.columns[at].decoded()).collect() })
    }

    pub fn keys<'a>(&self, rows: &'a Words) -> &'a [Vec<i64>] {
        &rows.columns[..self.reduction.keys]
    }
}

impl Encoded {
    pub fn take(&self, rows: &[u32]) -> Self {
        Self {
            words: self.words.take(rows),
            addends: self.addends.iter().map(|column| column.take(rows)).collect(),
        }
    }
}
