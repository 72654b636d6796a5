//! Finds votes counted by vertex and label, and the choice of each vertex's winner.

use super::attributes::Attributes;
use super::edge_body::inlined;
use super::query::Query;
use super::recognize_spmv::split_reused;
use super::{Miss, Recognized, as_matrices, count_as, kernel_node, map_bodies};
use crate::plan::{EdgeInput, Expr, Extreme, Fold, Kernel, Op, Plan, Reduction, Role, Tally};
use crate::storage::{Type, Value};

/// The labels are the kernel's source table. It gives vertex, label and a long count.
pub(super) fn recognize_tally(plan: &Plan, attributes: &Attributes) -> Recognized {
    let Op::Reduce(reduction) = &plan.op else { return None };
    (reduction.keys == 2 && reduction.folds == [Fold::Sum] && plan.schema[2].is_integer())
        .then(|| tally(plan, attributes))
}

fn tally(plan: &Plan, attributes: &Attributes) -> Result<Plan, Miss> {
    let bodies = plan.inputs[0].branches();
    let (labels, matrices): (Vec<Plan>, Vec<Plan>) =
        bodies.iter().map(|body| votes(body, attributes)).collect::<Result<_, _>>()?;
    let first = labels.first().ok_or("no body joins an edge")?;
    if labels.iter().any(|other| Query::of(other) != Query::of(first)) {
        return Err("the bodies count different labels");
    }
    let in_longs = |body: &Plan| {
        let mut query = Query::of(body);
        query.output[2] = Expr::Constant(Value::Long(1));
        query.into_plan(attributes)
    };
    let schema = vec![plan.schema[0].clone(), plan.schema[1].clone(), Type::Long];
    let general = Plan::union(schema, bodies.iter().map(in_longs).collect()).reduce(Reduction::count(2));
    let inputs = as_matrices(matrices).chain([(Role::Sources, first.clone())]);
    let counts = kernel_node(
        Kernel::Tally(Tally { winner_only: false }),
        &general.with_origin(plan.origin.clone()),
        inputs,
    );
    Ok(counts.map(vec![
        counts.column(0),
        counts.column(1),
        count_as(counts.column(2), &plan.schema[2], plan),
    ]))
}

/// The labels and the matrix of a body that gives one vote for each edge.
fn votes(body: &Plan, attributes: &Attributes) -> Result<(Plan, Plan), Miss> {
    let query = inlined(body);
    let mut edges = split_reused(body, &query, attributes)?;
    edges.filter_matrix()?;
    let operands = edges.into_operands(Some(&query.output[1]), None, attributes)?;
    let is_one = matches!(&query.output[2], Expr::Constant(count) if count.as_i64() == Some(1));
    let is_label = operands.term.inputs == [EdgeInput::Source(0)]
        && operands.term.value.is_some_and(|value| value.as_variable().is_some());
    let labels = operands.source.filter(|_| is_one && is_label && operands.target.is_none());
    Ok((labels.ok_or("it is not a count of neighbours by a value of theirs")?, operands.matrix))
}

/// Under `$max(count), label`, only a vertex's winning label can matter. The kernel then gives
/// vertex, count and label.
pub(super) fn keep_tally_winners(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let most_votes = Reduction {
        keys: 1,
        folds: vec![Fold::Best { extreme: Extreme::Max, tie_breakers: 1, witnesses: 0 }],
    };
    if plan.op != Op::Reduce(most_votes.clone()) {
        return None;
    }
    let winners = |body: &Plan| {
        let query = Query::of(body);
        let (votes, columns) = query.as_projection()?;
        let counts = votes.inputs.first().filter(|counts| {
            matches!(counts.op, Op::Kernel(Kernel::Tally(Tally { winner_only: false }), _))
        })?;
        let is_as_counted = *Query::of(votes).output.get(..2)? == [counts.column(0), counts.column(1)];
        (columns == [0, 2, 1] && is_as_counted && attributes.has_one_use(votes)).then(|| {
            let general =
                counts.project([0, 2, 1]).reduce(most_votes.clone()).with_origin(plan.origin.clone());
            let winners = kernel_node(
                Kernel::Tally(Tally { winner_only: true }),
                &general,
                counts.operands().map(|(role, operand)| (role, operand.clone())),
            );
            winners.map(vec![
                winners.column(0),
                count_as(winners.column(1), &plan.schema[1], plan),
                winners.column(2),
            ])
        })
    };
    map_bodies(plan, winners)
}
