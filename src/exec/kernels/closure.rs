//! From a `closure` node to its kernel.

use super::operands::Operands;
use crate::attempt::Attempt;
use crate::exec::relation::{Passes, Relation, Shape};
use crate::kernel::Ran;
use crate::plan::Closure;

/// Several relations come as the passes of one table.
pub(super) fn run(operands: &Operands, closure: &Closure) -> Attempt<Ran<Relation>> {
    let Operands { matrices, schema, environment, limits, .. } = operands;
    Ok(environment.kernels()?.closure(closure, matrices, limits)?.map(|relations| {
        let pair = &schema[schema.len() - 2..];
        let mut kept =
            Vec::from_iter((0..).zip(relations.into_iter().map(|rows| rows.with_types(pair).into())));
        match kept.len() {
            1 => kept.remove(0).1,
            _ => Relation::new(Shape::Passes(Passes { kept, discarded: None }), schema.to_vec()),
        }
    }))
}
