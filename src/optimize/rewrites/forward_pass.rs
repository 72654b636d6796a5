//! Reads a pass that was just written straight from the rows that made it.

use crate::optimize::attributes::Attributes;
use crate::plan::{Op, Plan};

pub(super) fn forward_pass(plan: &Plan, _: &Attributes) -> Option<Plan> {
    let (Op::ReadPass, [table, pass]) = (&plan.op, &plan.inputs[..]) else { return None };
    let (Op::WritePass, [_, written, rows]) = (&table.op, &table.inputs[..]) else { return None };
    (written == pass).then(|| rows.clone())
}
