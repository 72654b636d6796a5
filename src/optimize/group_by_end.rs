//! Finds the best edge of each class of vertices from the best edge of each vertex, which runs row by row.

use super::attributes::Attributes;
use super::map_bodies;
use super::query::{Atom, Query};
use crate::plan::{Fold, Op, Plan, Reduction};

pub(super) fn group_by_end(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction @ Reduction { keys: 1, .. }) = &plan.op else { return None };
    let (extreme, tie_breakers) = reduction.as_argmin().filter(|_| !attributes.is_recursive(plan))?;
    map_bodies(plan, |body| {
        let mut query = Query::of(body);
        let class = query.output[0].as_variable()?;
        let edges = query.atoms.iter().filter(|atom| attributes.of(&atom.input).graph_edges);
        let ends = Vec::from_iter(edges.flat_map(|atom| &atom.variables[..2]).copied());
        let gives_class = |atom: &&Atom| {
            atom.variables.contains(&class)
                && ends.contains(&atom.variables[0])
                && attributes.is_keyed_by(&atom.input, |column| column == 0)
        };
        let end = query.atoms.iter().find(gives_class).filter(|_| !ends.contains(&class))?.variables[0];
        // All the rows of a vertex have its class, so that can come with any of them.
        query.output[0] = query.variable(end);
        query.output.push(query.variable(class));
        let width = plan.schema.len();
        let folds = vec![Fold::Best { extreme, tie_breakers, witnesses: width - 1 - tie_breakers }];
        let origin = plan.origin_of_step();
        let best = query.into_plan(attributes).reduce(Reduction { keys: 1, folds }).with_origin(origin);
        Some(best.project([width].into_iter().chain(1..width)))
    })
}
