//! A reduction by one vertex, folded straight into an array.

use std::sync::atomic::{AtomicBool, Ordering};

use super::table::are_few;
use crate::attempt::{Attempt, OrDecline, require, speculate};
use crate::error::Result;
use crate::exec::source::Source;
use crate::exec::{Environment, Relation};
use crate::limits::Limits;
use crate::plan::{Extreme, Fold, Reduction};
use crate::storage::{Batch, Column, Dictionary, Type, Value};

/// `reduction` has one key, and at most one fold, of numbers.
pub(in crate::exec) fn scatter(
    reduction: &Reduction,
    schema: &[Type],
    sources: &[Source],
    environment: &Environment,
    limits: &Limits,
) -> Attempt<Relation> {
    let ids = &environment.graph.as_ref().or_decline("there is no graph")?.ids;
    let rows = sources.iter().map(|source| source.rows_estimate(limits)).sum::<Result<f64>>()? as usize;
    require(!are_few(rows, ids) && rows > 0, "it has few rows")?;
    let dictionaries = Source::dictionaries(sources, schema.len())?;
    require(
        dictionaries[0].as_ref().is_some_and(|own| std::sync::Arc::ptr_eq(own, ids)),
        "its key is not a vertex",
    )?;
    let (fold, ty) = match &reduction.folds[..] {
        [] => (Fold::best(Extreme::Max), Type::Int),
        folds => (folds[0].clone(), schema[1].clone()),
    };
    // A hash table keeps them coded, which spares their readers a look-up.
    require(
        fold == Fold::Sum || dictionaries.iter().skip(1).all(Option::is_none),
        "its values are vertices",
    )?;

    let (totals, has_others) =
        (environment.kernels()?.scattered(ids, &fold, &ty, rows, limits)?, AtomicBool::new(false));
    let add = |batch: Batch| {
        let vertices = ids.find(&batch.columns[0]);
        if vertices.contains(&Dictionary::MISSING) {
            has_others.store(true, Ordering::Relaxed);
            return Ok(());
        }
        let terms = batch.columns.get(1).cloned();
        totals.add(&vertices, &terms.unwrap_or_else(|| Column::repeat(&Value::Int(0), batch.rows)))
    };
    sources.iter().try_for_each(|source| source.stream(reduction.is_idempotent(), limits, &add))?;
    require(!has_others.into_inner(), "a key is not a vertex")?;
    let mut table = speculate(totals.finish())?;
    table.columns.truncate(reduction.folds.len());
    Ok(Relation::vertices(table, schema.to_vec()))
}
