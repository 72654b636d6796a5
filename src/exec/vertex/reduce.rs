//! Reductions over vertex arrays: merging tables by vertex, and folding them to a single row.

use std::sync::Arc;

use super::argmin::winners;
use super::query::VertexQuery;
use super::table::{VertexTable, ids_of};
use crate::attempt::{Attempt, OrDecline, require, settle, speculate};
use crate::error::Result;
use crate::exec::{Context, Relation, Shape, reduce};
use crate::kernel::{Ran, eval};
use crate::plan::{Extreme, Fold, Kernel, Op, Operator, Plan, Reduction};
use crate::storage::{Batch, Column, Dictionary, Type};

const NO_ARRAYS: &str = "no body reads vertex arrays";

/// Folds each body that reads arrays without storing its rows, then reduces what that gives.
pub(in crate::exec) fn fold(
    context: &mut dyn Context,
    plan: &Plan,
    reduction: &Reduction,
) -> Attempt<Ran<Relation>> {
    let kernels = context.environment().kernels()?;
    let (mut parts, mut general, mut last) = (Vec::new(), Vec::new(), None);
    for body in plan.inputs[0].branches() {
        let query = reduction.has_one_group_in(body).then(|| settle(VertexQuery::of(context, body, None)));
        let Some(Ok(VertexQuery { mut map, others })) = query.transpose()? else {
            general.push(body);
            continue;
        };
        let keys: Vec<_> = map.output.drain(..reduction.keys).collect();
        let folded = last.insert(speculate(kernels.vertex_fold(&map, &reduction.folds))?);
        if let Some(values) = folded.value.take() {
            let row = keys.iter().map(eval::constant).collect::<Result<Vec<_>>>()?.into_iter().chain(values);
            parts.push(Batch::new(row.map(|value| Column::repeat(&value, 1)).collect()));
        }
        parts.push(others);
    }
    let last = last.or_decline(NO_ARRAYS)?;
    for body in general {
        parts.push(context.evaluate(body)?.batch()?);
    }
    Ok(last.giving(reduce_rows(context, reduction, &plan.schema, &parts)?.into()))
}

/// Works over `ids` if given, and otherwise only if a body is held as arrays already.
pub(in crate::exec) fn merge(
    context: &mut dyn Context,
    plan: &Plan,
    reduction: &Reduction,
    ids: Option<&Arc<Dictionary>>,
) -> Attempt<Ran<Relation>> {
    let (kernels, bodies) = (context.environment().kernels()?, plan.inputs[0].branches());
    let ids = match ids {
        Some(ids) => ids.clone(),
        None => ids_among(context, bodies)?.or_decline(NO_ARRAYS)?,
    };
    // To be distinct rows the tables must share no vertex, and an argmin's winners share none.
    // Any fold then gives their union.
    let (is_distinct, argmin) = (reduction.keys > 1, reduction.as_argmin());
    let folds = match is_distinct || argmin.is_some() {
        true => vec![Fold::best(Extreme::Min); plan.schema.len() - 1],
        false => reduction.folds.clone(),
    };
    let (mut tables, mut others_may_repeat) = (Vec::new(), false);
    for (index, body) in bodies.iter().enumerate() {
        let mut rows = context.evaluate_over(body, &ids)?;
        let is_plain = ids_of(&rows).is_none();
        // A pass that is about to be written comes first, and has nothing to merge.
        if is_plain && index + 1 < bodies.len() && rows.len()? == 0 {
            continue;
        } else if is_plain && !is_keyed(&rows, &ids)? {
            let reduced =
                || reduce::run(reduction, &rows.batch()?, context.environment()).map(Relation::from);
            rows = speculate(rows.cached(reduction.clone(), reduced))?;
        }
        let table = VertexTable::of(&rows, &ids)?;
        let is_reduced = is_plain || matches!(body.op, Op::Kernel(Kernel::Spmv(_), _));
        others_may_repeat |= table.others.rows > 0 && !is_reduced;
        tables.push(table);
    }
    let mut merged = Ran::on_cpu(tables[0].known.clone());
    for table in &tables[1..] {
        let known = merged.value;
        let [left, right] = match argmin {
            Some((extreme, ties)) => winners(kernels, plan, [&known, &table.known], extreme, ties)?,
            None => [known.clone(), table.known.clone()],
        };
        merged = speculate(kernels.vertex_merge(&left, &right, &folds))?;
        let is_disjoint =
            || Ok::<_, crate::Error>(merged.value.count()? == known.count()? + table.known.count()?);
        require(!is_distinct || is_disjoint()?, "a vertex has more than one row")?;
    }
    let others: Vec<Batch> =
        tables.into_iter().map(|table| table.others).filter(|rows| rows.rows > 0).collect();
    let others = match &others[..] {
        [only] if !others_may_repeat => only.clone(),
        parts => reduce_rows(context, reduction, &plan.schema, parts)?,
    };
    let rows = VertexTable { known: merged.value.clone(), others }.into_relation(&plan.schema);
    Ok(merged.giving(rows))
}

/// Whether a table that has been changed in place has one row for each key, all of which are vertices.
fn is_keyed(table: &Relation, ids: &Arc<Dictionary>) -> Result<bool> {
    let is_journal = matches!(table.shape(), Shape::Journal(_));
    Ok(is_journal && settle(VertexTable::of(table, ids))?.is_ok_and(|arrays| arrays.others.rows == 0))
}

/// The dictionary of a body that comes out as arrays. No other select is run to find that out.
pub(in crate::exec) fn ids_among(
    context: &mut dyn Context,
    bodies: &[Plan],
) -> Result<Option<Arc<Dictionary>>> {
    for body in bodies {
        let ids = match body.op {
            Op::Select(_) if context.physical()[body].choice.has(Operator::VertexMap) => {
                settle(VertexQuery::of(context, body, None))?
                    .ok()
                    .map(|query| query.map.tables[0].ids.clone())
            }
            Op::Select(_) => None,
            _ => ids_of(&context.evaluate(body)?).cloned(),
        };
        if ids.is_some() {
            return Ok(ids);
        }
    }
    Ok(None)
}

fn reduce_rows(
    context: &dyn Context,
    reduction: &Reduction,
    schema: &[Type],
    parts: &[Batch],
) -> Result<Batch> {
    let rows = Batch::concat(schema, parts)?;
    if rows.rows < 2 { Ok(rows) } else { reduce::run(reduction, &rows, context.environment()) }
}
