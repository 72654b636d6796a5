//! Folds the edges of each vertex first, where all of them go into one total. That step is then a kernel's.

use super::attributes::Attributes;
use super::edge_body::inlined;
use super::map_bodies;
use super::query::Query;
use super::recognize_spmv::recognize_spmv;
use crate::plan::{Op, Plan, Reduction};

pub(super) fn total_by_end(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction @ Reduction { keys: 0, folds }) = &plan.op else { return None };
    (folds.len() == 1 && plan.schema[0].is_number() && !attributes.is_recursive(plan)).then_some(())?;
    map_bodies(plan, |body| {
        let query = inlined(body.as_select().and(Some(body))?);
        // Equal terms cannot overflow in a part unless they do in the whole.
        (reduction.is_associative(&plan.schema) || query.output[0].variables().is_empty()).then_some(())?;
        let is_joined = |variable: &usize| query.matches_of(*variable) > 1;
        let ends = query.atoms.iter().filter_map(|atom| atom.variables.first_chunk());
        ends.filter(|ends: &&[usize; 2]| ends.iter().all(is_joined)).find_map(|&[target, _]| {
            let output = vec![query.variable(target), query.output[0].clone()];
            let origin = plan.origin_of_step();
            let rows = Query { output, ..query.clone() }.into_plan(attributes);
            let by_end = rows.reduce(Reduction { keys: 1, folds: folds.clone() }).with_origin(origin);
            recognize_spmv(&by_end, attributes)?.ok().map(|_| by_end.project([1]))
        })
    })
}
