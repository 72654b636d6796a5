//! Reductions over vertex arrays: merging tables by vertex, and folding one to a single row.

use std::sync::Arc;

use super::vertex_contest::winners;
use super::vertex_query::{VertexQuery, is_keyed_by_vertex};
use super::vertex_table::{VertexTable, evaluate_over, ids_of};
use super::{call, unless_it_fails};
use crate::error::Result;
use crate::exec::{Executor, Relation, reduce};
use crate::kernel::eval;
use crate::plan::{Extreme, Fold, Kernel, Op, Plan, Reduction};
use crate::storage::{Batch, Column, Dictionary, Type};

/// Works over `ids` if given, and otherwise only if a body is held as arrays already.
pub(super) fn reduce(
    executor: &mut Executor,
    plan: &Plan,
    reduction: &Reduction,
    ids: Option<&Arc<Dictionary>>,
) -> Result<Option<Relation>> {
    let values = &plan.schema[reduction.keys..];
    let is_elementary = reduction.folds.iter().all(Fold::is_elementary);
    if !(is_elementary || contest(reduction).is_some())
        || values.iter().any(|ty| !ty.is_number() && *ty != Type::String)
    {
        return Ok(None);
    }
    let has_one_group = |body: &Plan| {
        body.as_select().is_some_and(|select| {
            select.output[..reduction.keys].iter().all(|key| key.variables().is_empty())
        })
    };
    if is_elementary
        && !values.is_empty()
        && plan.inputs[0].branches().iter().any(has_one_group)
        && ids.is_none()
        && let Some(folded) = fold(executor, plan, reduction, has_one_group)?
    {
        return Ok(Some(folded));
    }
    if reduction.keys == 1 || (reduction.keys > 1 && values.is_empty()) {
        merge(executor, plan, reduction, ids)
    } else {
        Ok(None)
    }
}

/// The extreme and the tie-breakers of a lone minimum or maximum that a few other columns follow.
fn contest(reduction: &Reduction) -> Option<(Extreme, usize)> {
    const MOST_COLUMNS: usize = 8;
    match &reduction.folds[..] {
        [fold @ Fold::Best { extreme, tie_breakers, .. }] if (2..=MOST_COLUMNS).contains(&fold.width()) => {
            Some((*extreme, *tie_breakers))
        }
        _ => None,
    }
}

/// Folds each body that reads arrays without storing its rows, then reduces what that gives.
fn fold(
    executor: &mut Executor,
    plan: &Plan,
    reduction: &Reduction,
    has_one_group: impl Fn(&Plan) -> bool,
) -> Result<Option<Relation>> {
    let mut parts = Vec::new();
    let mut general = Vec::new();
    for body in plan.inputs[0].branches() {
        let query = if has_one_group(body) { VertexQuery::of(executor, body, None)? } else { None };
        let Some(VertexQuery { mut map, others }) =
            query.filter(|_| plan.schema[reduction.keys..].iter().all(Type::is_number))
        else {
            general.push(body);
            continue;
        };
        let keys: Vec<_> = map.output.drain(..reduction.keys).collect();
        let folded = call(executor, plan, "vertex", |kernels| kernels.vertex_fold(&map, &reduction.folds));
        let Some(folded) = unless_it_fails(folded)? else { return Ok(None) };
        if let Some(values) = folded {
            let row = keys.iter().map(eval::constant).collect::<Result<Vec<_>>>()?.into_iter().chain(values);
            parts.push(Batch::new(row.map(|value| Column::repeat(&value, 1)).collect()));
        }
        parts.push(others);
    }
    if parts.is_empty() {
        return Ok(None);
    }
    for body in general {
        parts.push(executor.evaluate(body)?.batch()?);
    }
    Ok(Some(reduce_rows(executor, reduction, &plan.schema, &parts)?.into()))
}

fn merge(
    executor: &mut Executor,
    plan: &Plan,
    reduction: &Reduction,
    ids: Option<&Arc<Dictionary>>,
) -> Result<Option<Relation>> {
    let bodies = plan.inputs[0].branches();
    let ids = match ids {
        Some(ids) => Some(ids.clone()),
        None => ids_among(executor, bodies)?,
    };
    let Some(ids) = ids.filter(|_| !bodies.is_empty() && !plan.schema.contains(&Type::Bool)) else {
        return Ok(None);
    };
    // To be distinct rows the tables must share no vertex, and after a contest they share none.
    // Any fold then gives their union.
    let (are_rows, contest) = (reduction.keys > 1, contest(reduction));
    let folds = match are_rows || contest.is_some() {
        true => vec![Fold::best(Extreme::Min); plan.schema.len() - 1],
        false => reduction.folds.clone(),
    };
    let (mut tables, mut others_may_repeat) = (Vec::new(), false);
    for (index, body) in bodies.iter().enumerate() {
        let mut rows = evaluate_over(executor, body, &ids)?;
        // A pass that is about to be written comes first, and has nothing to merge.
        if index + 1 < bodies.len() && ids_of(&rows).is_none() && rows.len()? == 0 {
            continue;
        }
        let is_reduced = ids_of(&rows).is_none() || matches!(body.op, Op::Kernel(Kernel::Spmv(_)));
        if ids_of(&rows).is_none() {
            let reduced =
                || reduce::run(reduction, &rows.batch()?, executor.environment()).map(Relation::from);
            let Some(reduced) = unless_it_fails(rows.cached(reduction.clone(), reduced))? else {
                return Ok(None);
            };
            rows = reduced;
        }
        let Some(table) = VertexTable::of(&rows, &ids)? else { return Ok(None) };
        others_may_repeat |= table.others.rows > 0 && !is_reduced;
        tables.push(table);
    }
    let mut known = tables[0].known.clone();
    for table in &tables[1..] {
        let [left, right] = match contest {
            Some((extreme, ties)) => winners(executor, plan, [&known, &table.known], extreme, ties)?,
            None => [known.clone(), table.known.clone()],
        };
        let merged = call(executor, plan, "vertex", |kernels| kernels.vertex_merge(&left, &right, &folds));
        let Some(merged) = unless_it_fails(merged)? else { return Ok(None) };
        if are_rows && merged.count()? != known.count()? + table.known.count()? {
            return Ok(None);
        }
        known = merged;
    }
    let others: Vec<Batch> =
        tables.into_iter().map(|table| table.others).filter(|rows| rows.rows > 0).collect();
    let others = match &others[..] {
        [only] if !others_may_repeat => only.clone(),
        parts => reduce_rows(executor, reduction, &plan.schema, parts)?,
    };
    Ok(Some(VertexTable { known, others }.into_relation(&plan.schema)))
}

/// Whether a reduction of these bodies would work on vertex arrays.
pub(in crate::exec) fn merges_as_arrays(executor: &mut Executor, bodies: &[Plan]) -> Result<bool> {
    Ok(executor.environment().kernels.is_some() && ids_among(executor, bodies)?.is_some())
}

/// The dictionary of a body that comes out as arrays. No other select is run to find that out.
fn ids_among(executor: &mut Executor, bodies: &[Plan]) -> Result<Option<Arc<Dictionary>>> {
    for body in bodies {
        let ids = match body.op {
            Op::Select(_) if is_keyed_by_vertex(body) => {
                VertexQuery::of(executor, body, None)?.map(|query| query.map.tables[0].ids.clone())
            }
            Op::Select(_) => None,
            _ => ids_of(&executor.evaluate(body)?).cloned(),
        };
        if ids.is_some() {
            return Ok(ids);
        }
    }
    Ok(None)
}

fn reduce_rows(
    executor: &Executor,
    reduction: &Reduction,
    schema: &[Type],
    parts: &[Batch],
) -> Result<Batch> {
    let rows = Batch::concat(schema, parts)?;
    if rows.rows < 2 { Ok(rows) } else { reduce::run(reduction, &rows, executor.environment()) }
}
