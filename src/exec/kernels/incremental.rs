//! A count of neighbours that a loop keeps up, by following only the edges of the sources that came or went.

use std::sync::Arc;

use super::matrix;
use crate::attempt::{Attempt, OrDecline, decline, require, speculate};
use crate::exec::vertex::{VertexTable, are_few};
use crate::exec::{Context, Relation, Shape};
use crate::kernel::counts::{Kept, Recount};
use crate::kernel::{Array, Ran, VertexMap, Vertices};
use crate::plan::{Expr, Function, Kernel, Op, Plan, Role};
use crate::storage::{Batch, Dictionary, Graph, Type, Value};

pub(in crate::exec) fn count(context: &mut dyn Context, plan: &Plan) -> Attempt<Ran<Relation>> {
    let Op::Kernel(kernel @ Kernel::Spmv(product), _) = &plan.op else { return decline("it is no product") };
    let (kernels, limits) = (context.environment().kernels()?, context.limits());
    let graph = matrix::operands(context, plan, kernel)?.remove(0);
    let ids = &graph.ids;
    let sources = end(context, plan, Role::Sources, ids)?;
    let targets = end(context, plan, Role::Targets, ids)?;

    let state = context.state(plan);
    let is_current = |(own, _): &(Graph, Kept)| Arc::ptr_eq(&own.outgoing, &graph.outgoing);
    if !state.as_ref().and_then(|state| state.downcast_ref()).is_some_and(is_current) {
        *state = Some(Box::new((graph.clone(), Kept::None)));
    }
    let (_, kept): &mut (Graph, Kept) =
        state.as_mut().and_then(|state| state.downcast_mut()).or_decline("it has no state")?;
    let skips_loops = graph.facts.self_loops && product.term.only_drops_self_loops();
    let ran = kernels.recount(&Recount { graph: &graph, skips_loops, sources: &sources, limits }, kept)?;
    let counts = Vertices::of_all(ids, ran.value.clone());

    let seeds = plan.operands_as(Role::Seeds).next().map(|seeds| context.evaluate_over(seeds, ids));
    let seeds = seeds.transpose()?.map(|seeds| VertexTable::of(&seeds, ids)).transpose()?;
    // Where every target starts from zero, one that no edge reaches needs no other treatment.
    let is_default = |seeds: &Vertices| {
        matches!(&seeds.columns[..], [Array::Constant(value)] if value.as_i64() == Some(0))
            && seeds.present.is_surely(&targets.present)
    };
    let has_default = seeds.as_ref().is_some_and(|seeds| is_default(&seeds.known));
    let count = Expr::Variable(1, Type::Int);
    let total = |term: &Expr| product.fold.as_ref()?.repeated(term, count.clone().cast(&term.ty(), None));
    let map = VertexMap {
        tables: vec![counts, targets.clone()],
        absent: Vec::new(),
        id_type: plan.schema[0].clone(),
        filter: (!has_default)
            .then(|| Expr::condition(Function::Less, [Expr::Constant(Value::Int(0)), count.clone()])),
        output: product.term.value.iter().filter_map(total).collect(),
    };
    let mut known = speculate(kernels.vertex_map(&map))?.value;
    if let Some(seeds) = seeds.as_ref().filter(|_| !has_default) {
        known = speculate(kernels.vertex_merge(&seeds.known, &known, product.fold.as_slice()))?.value;
    }
    let others = seeds.map_or_else(|| Batch::empty(&plan.schema), |seeds| seeds.others);
    Ok(ran.giving(VertexTable { known, others }.into_relation(&plan.schema)))
}

/// The vertices that take part at one end of the edges.
fn end(context: &mut dyn Context, plan: &Plan, role: Role, ids: &Arc<Dictionary>) -> Attempt<Vertices> {
    let Some(table) = plan.operands_as(role).next() else { return Ok(Vertices::all(ids.clone())) };
    if table.as_select().is_some() {
        context.evaluate_all(&table.inputs)?;
    }
    let rows = match context.evaluate(table) {
        rows if table.as_select().is_some() => speculate(rows)?,
        rows => rows?,
    };
    let is_arrays = matches!(rows.shape(), Shape::Vertices { .. });
    require(is_arrays || !are_few(rows.len_estimate(), ids), "few vertices take part")?;
    Ok(VertexTable::of(&rows, ids)?.known)
}
