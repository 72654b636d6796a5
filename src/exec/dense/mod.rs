//! Sums over joins of dense tables, such as points with a row for each coordinate.
//!
//! A table is dense if each of its keys has one row for each of a few *dimensions*. It is then a matrix.
//! The join runs on the keys alone, and each match does the arithmetic of all its dimensions at once.

mod contraction;
mod pivot;
mod term;

use self::contraction::Contraction;
use super::reduce;
use super::source::Source;
use crate::attempt::{Attempt, require, speculate};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::Reduction;
use crate::storage::{Batch, Type};

pub(super) fn sum(
    reduction: &Reduction,
    schema: &[Type],
    sources: &[Source],
    limits: &Limits,
) -> Attempt<Batch> {
    let sources: Vec<&Source> = sources.iter().filter(|source| !source.is_surely_empty()).collect();
    let contractions = sources.iter().map(|source| Contraction::of(source, reduction.keys, limits));
    let contractions = contractions.collect::<Result<Vec<_>>>()?;
    require(contractions.iter().any(Option::is_some), "its tables are small, or not dense")?;
    speculate(add_up(reduction, schema, &sources, contractions, limits))
}

fn add_up(
    reduction: &Reduction,
    schema: &[Type],
    sources: &[&Source],
    contractions: Vec<Option<Contraction>>,
    limits: &Limits,
) -> Result<Batch> {
    if let [Some(only)] = &contractions[..] {
        return only.sums(limits);
    }
    let terms = |(source, contraction): (&Source, Option<Contraction>)| {
        contraction.map_or_else(|| Ok(source.clone()), |contraction| contraction.into_terms(limits))
    };
    let terms = sources.iter().copied().zip(contractions).map(terms).collect::<Result<Vec<_>>>()?;
    reduce::reduce(reduction, schema, &terms, limits)
}
