//! Turns `!Edge(v, _)` into a lookup in the set of vertices that have an edge.

use super::attributes::Attributes;
use super::query::Query;
use super::recognize_spmv::recognize_spmv;
use crate::plan::{Plan, Step};

pub(super) fn recognize_degree_test(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?;
    let mut query = Query::of(plan);
    let mut found = false;
    for clause in &mut query.clauses {
        let (Step::Absent(terms), Some(edges)) = (&clause.step, &clause.input) else { continue };
        let (end, variable) = match terms[..] {
            [Some(variable), None] | [Some(variable), None, None] => (0, variable),
            [None, Some(variable)] | [None, Some(variable), None] => (1, variable),
            _ => continue,
        };
        if let Some(Ok(vertices)) = recognize_spmv(&edges.project([end]).distinct(), attributes) {
            (clause.step, clause.input) = (Step::Absent(vec![Some(variable)]), Some(vertices));
            found = true;
        }
    }
    found.then(|| query.into_plan(attributes))
}
