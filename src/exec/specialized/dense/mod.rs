//! Sums over joins of dense tables, such as points with a row for each coordinate.
//!
//! A table is dense if each of its keys has one row for each of a few *lanes*. It is then a matrix.
//! The join runs on the keys alone, and each match does the arithmetic of all its lanes at once.

mod contraction;
mod pivot;
mod split;
mod term;

use self::contraction::Contraction;
use self::split::Split;
use super::{call, unless_it_fails};
use crate::error::Result;
use crate::exec::source::Source;
use crate::exec::{Executor, Relation, reduce};
use crate::kernel::Ran;
use crate::limits::Limits;
use crate::plan::{Fold, Plan, Reduction};
use crate::storage::{Batch, Type};

pub(super) fn reduce(
    executor: &mut Executor,
    plan: &Plan,
    reduction: &Reduction,
) -> Result<Option<Relation>> {
    let values = &plan.schema[reduction.keys..];
    let may_be_dense =
        |body: &Plan| body.as_select().is_some_and(|select| !Split::all(select, reduction.keys).is_empty());
    if !reduction.folds.iter().all(|fold| *fold == Fold::Sum)
        || !values.iter().all(Type::is_number)
        || !values.contains(&Type::Double)
        || !plan.inputs[0].branches().iter().any(may_be_dense)
    {
        return Ok(None);
    }
    let (mut sources, limits) = (Vec::new(), executor.limits().clone());
    executor.add_sources(&plan.inputs[0], plan, &mut sources)?;
    sources.retain(|source| !source.is_surely_empty());
    let contractions = sources.iter().map(|source| Contraction::of(source, reduction.keys, &limits));
    let contractions = contractions.collect::<Result<Vec<_>>>()?;
    if contractions.iter().any(Option::is_some) {
        let sums = call(executor, plan, "dense", |_| {
            let value = add_up(reduction, &plan.schema, &sources, contractions, &limits)?;
            Ok(Ran { value, method: "lanes", backend: "cpu", declined: None })
        });
        if let Some(sums) = unless_it_fails(sums)? {
            return Ok(Some(sums.into()));
        }
    }
    executor
        .timed(plan, "reduce", |limits| reduce::reduce(reduction, &plan.schema, &sources, limits))
        .map(Some)
}

fn add_up(
    reduction: &Reduction,
    schema: &[Type],
    sources: &[Source],
    contractions: Vec<Option<Contraction>>,
    limits: &Limits,
) -> Result<Batch> {
    if let [Some(only)] = &contractions[..] {
        return only.sums(limits);
    }
    let terms = |(source, contraction): (&Source, Option<Contraction>)| {
        contraction.map_or_else(|| Ok(source.clone()), |contraction| contraction.into_terms(limits))
    };
    let terms = sources.iter().zip(contractions).map(terms).collect::<Result<Vec<_>>>()?;
    reduce::reduce(reduction, schema, &terms, limits)
}
