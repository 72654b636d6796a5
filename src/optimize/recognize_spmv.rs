//! Finds one aggregated join of vertex values with edges.

use super::attributes::Attributes;
use super::edge_body::{EdgeBody, EdgeOperands, inlined};
use super::query::{Atom, Query};
use super::regroup_product::source_factors_first;
use super::rewrites::remove_reduce;
use super::{Miss, Recognized, kernel_node};
use crate::plan::{Fold, Kernel, Op, Plan, Reduction, Spmv};
use crate::storage::Type;

/// The kernel's seeds are the rows that the table's other bodies give.
pub(super) fn recognize_spmv(plan: &Plan, attributes: &Attributes) -> Recognized {
    let Op::Reduce(reduction) = &plan.op else { return None };
    if reduction.keys != 1 {
        return None;
    }
    Some(match &reduction.folds[..] {
        [] | [_] => spmv(plan, reduction, attributes),
        folds => one_for_each_fold(plan, folds, attributes),
    })
}

fn spmv(plan: &Plan, reduction: &Reduction, attributes: &Attributes) -> Result<Plan, Miss> {
    let fold = reduction.folds.first();
    if fold.is_some_and(|fold| !fold.is_elementary() || matches!(plan.schema[1], Type::Bytes | Type::List(_)))
    {
        return Err(
            "the aggregate is not a sum, minimum or maximum of one value; if one of those will do, take it alone and join the rest to it",
        );
    }
    let mut miss = "no body joins an edge; a kernel needs an atom that leads to the key from another id";
    let (mut products, mut others) = (Vec::new(), Vec::new());
    for body in plan.inputs[0].branches() {
        match product(body, fold, attributes) {
            Ok(operands) => products.push((body, operands)),
            Err(reason) => {
                miss = if body.inputs.iter().any(|input| attributes.of(input).graph_edges) {
                    reason
                } else {
                    miss
                };
                others.push(body.clone());
            }
        }
    }
    if products.is_empty() {
        return Err(miss);
    }
    let reduced = |bodies: &[Plan]| {
        Plan::union(plan.schema.clone(), bodies.to_vec())
            .reduce(reduction.clone())
            .with_origin(plan.origin.clone())
    };
    let seeds = reduced(&others);
    let mut result = remove_reduce(&seeds, attributes).unwrap_or(seeds);
    for (body, operands) in products {
        others.push(body.clone());
        let inputs = operands.with_roles(Some(result).filter(|seeds| !seeds.branches().is_empty()));
        let kernel = Kernel::Spmv(Spmv { term: operands.term, fold: fold.cloned() });
        result = kernel_node(kernel, &reduced(&others), inputs);
    }
    Ok(result)
}

fn product(body: &Plan, fold: Option<&Fold>, attributes: &Attributes) -> Result<EdgeOperands, Miss> {
    let query = inlined(body);
    let edges = split_reused(body, &query, attributes)?;
    let value = query.output.get(1).map(|value| match fold {
        Some(Fold::Sum) if value.ty().is_float() => source_factors_first(value, &edges.source),
        _ => value.clone(),
    });
    edges.into_operands(value.as_ref(), None, attributes)
}

/// Splits a body, unless its matrix would be built for one use: a plain join is faster then.
fn split_reused(body: &Plan, query: &Query, attributes: &Attributes) -> Result<EdgeBody, Miss> {
    let edges = EdgeBody::split(query, |_| true, attributes)?;
    let innermost = |plan: &Plan| attributes.of(plan).scopes.last().copied();
    let is_invariant = edges.matrix.atoms.iter().all(|atom| innermost(&atom.input) < innermost(body));
    let is_reused = matches!(&edges.matrix.atoms[..], [only] if attributes.outlives_the_run(&only.input))
        && edges.matrix.clauses.is_empty();
    if edges.is_graph(attributes) || ((is_invariant || is_reused) && !edges.source.atoms.is_empty()) {
        Ok(edges)
    } else {
        Err(
            "its matrix would be built for a single use, and a join is quicker; bind those edges as the graph if they are used often",
        )
    }
}

/// Several aggregates, such as the sum and the count of a mean, as a join of one kernel each.
fn one_for_each_fold(plan: &Plan, folds: &[Fold], attributes: &Attributes) -> Result<Plan, Miss> {
    if folds.iter().any(|fold| fold.width() > 1) {
        return Err("columns follow the aggregate; take the aggregate alone, and join the rest to it");
    }
    let mut joined = Query { atoms: Vec::new(), ..Query::reading(plan) };
    for (column, fold) in (1..).zip(folds) {
        let narrowed = |body: &Plan| {
            let query = Query::of(body);
            Query { output: vec![query.output[0].clone(), query.output[column].clone()], ..query }
                .into_plan(attributes)
        };
        let schema = vec![plan.schema[0].clone(), plan.schema[column].clone()];
        let reduction = Reduction { keys: 1, folds: vec![fold.clone()] };
        let single = Plan::union(schema, plan.inputs[0].branches().iter().map(narrowed).collect())
            .reduce(reduction.clone());
        let input = spmv(&single.with_origin(plan.origin.clone()), &reduction, attributes)?;
        joined.atoms.push(Atom { input, variables: vec![0, column] });
    }
    Ok(joined.into_plan(attributes))
}
