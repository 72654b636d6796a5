//! Rows for an operator to consume, which may not have been computed yet.

use std::sync::Arc;

use super::Relation;
use super::keys::Codec;
use super::select::{self, Input, Pipeline, Prepared, Threads};
use super::tasks::in_pieces;
use crate::error::Result;
use crate::kernel::eval::BATCH;
use crate::limits::{Limits, batch_bytes};
use crate::plan::{Origin, blame};
use crate::storage::{Batch, Dictionary, Type};

#[derive(Clone)]
pub(crate) enum Source {
    Rows(Batch),
    /// A join that runs as its rows are consumed.
    Query {
        select: Prepared,
        inputs: Vec<Relation>,
        origin: Option<Origin>,
    },
}

impl Source {
    /// Passes on every row, in batches and from any thread. With `as_set`, repeats may be left out.
    pub fn stream(
        &self,
        as_set: bool,
        limits: &Limits,
        consume: &(dyn Fn(Batch) -> Result<()> + Sync),
    ) -> Result<()> {
        match self {
            Self::Rows(batch) => {
                in_pieces(batch.rows, BATCH, limits, |rows| consume(batch.slice(rows))).map(drop)
            }
            Self::Query { select, inputs, origin } => {
                let inputs: Vec<Input> = inputs.iter().map(Input::fixed).collect();
                let run = |pipeline: Arc<Pipeline>| pipeline.stream(&inputs, Threads::All, limits, consume);
                select.pipeline(&inputs, as_set, limits).and_then(run).map_err(blame(origin))
            }
        }
    }

    pub fn is_surely_empty(&self) -> bool {
        matches!(self, Self::Rows(batch) if batch.rows == 0)
    }

    pub(super) fn rows_estimate(&self, limits: &Limits) -> Result<f64> {
        match self {
            Self::Rows(batch) => Ok(batch.rows as f64),
            Self::Query { select, inputs, .. } => {
                Ok(select.pipeline(&Vec::from_iter(inputs.iter().map(Input::fixed)), false, limits)?.rows)
            }
        }
    }

    /// The rows of all `sources`, in order.
    pub fn collect_all(sources: &[Self], schema: &[Type], limits: &Limits) -> Result<Batch> {
        let lease = limits.empty_lease();
        let collect = |source: &Self| {
            let batch = match source {
                Self::Rows(batch) => batch.clone(),
                Self::Query { select, inputs, origin } => {
                    select.collect(inputs, limits).map_err(blame(origin))?
                }
            };
            lease.grow(batch_bytes(&batch))?;
            Ok(batch)
        };
        Batch::concat(schema, &sources.iter().map(collect).collect::<Result<Vec<_>>>()?)
    }

    /// For each column, a dictionary that some source codes it by.
    pub fn dictionaries(sources: &[Self], columns: usize) -> Result<Vec<Option<Arc<Dictionary>>>> {
        let mut dictionaries = vec![None; columns];
        for source in sources {
            for (column, dictionary) in
                dictionaries.iter_mut().enumerate().filter(|(_, known)| known.is_none())
            {
                *dictionary = match source {
                    Self::Rows(batch) => Codec::dictionary_of(&batch.columns[column]),
                    Self::Query { select, inputs, .. } => {
                        select::output_dictionary(select, column, |atom, at| {
                            select::dictionary(&inputs[atom], at)
                        })?
                    }
                };
            }
        }
        Ok(dictionaries)
    }
}
