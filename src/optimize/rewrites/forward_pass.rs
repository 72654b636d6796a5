//! Store-to-load forwarding: a read of the pass that was just written becomes the written rows.

use crate::optimize::attributes::Attributes;
use crate::plan::{Op, Plan};

pub(super) fn forward_pass(plan: &Plan, _: &Attributes) -> Option<Plan> {
    let (Op::ReadPass, [table, pass]) = (&plan.op, &plan.inputs[..]) else { return None };
    let (Op::WritePass, [_, written, rows]) = (&table.op, &table.inputs[..]) else { return None };
    (written == pass).then(|| rows.clone())
}
