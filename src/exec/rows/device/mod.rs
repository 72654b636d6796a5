//! Drives an accelerator's [`RowSteps`], through a region's blocks or through one whole node.
//!
//! Joins have the stages that they have on the host. Whatever the device declines, the host does again from the start.

mod join;
mod region;
mod scan;
mod whole;

pub(super) use self::region::region;
pub(in crate::exec) use self::whole::whole;
use crate::attempt::{Attempt, Decline, settle};
use crate::exec::Environment;
use crate::kernel::relational::RowSteps;
use crate::plan::{Op, Operator, PhysicalPlan, Plan};

/// For `explain`, if an accelerator will be offered the node: where it runs, as far as the plan tells.
pub(crate) fn placement(environment: &Environment, physical: &PhysicalPlan, plan: &Plan) -> Option<String> {
    let steps = environment.row_steps().filter(|_| !matches!(plan.op, Op::Kernel(..)))?;
    let admitted = match &physical[plan].region {
        Some(region) if matches!(region.members[0].plan.op, Op::Kernel(..)) => return None,
        Some(region) => region::admit(environment, steps, physical, region),
        None if physical[plan].choice.has(Operator::OnDevice) => {
            admit_whole(environment, steps, physical, plan)
        }
        None => return None,
    };
    Some(match settle(admitted).ok()? {
        Ok(()) => "back end: gpu".to_owned(),
        Err(Decline(reason)) => format!("back end: cpu ({reason})"),
    })
}

/// A node, and the joins that run into it if it is a reduction.
fn admit_whole(
    environment: &Environment,
    steps: &dyn RowSteps,
    physical: &PhysicalPlan,
    plan: &Plan,
) -> Attempt<()> {
    let bodies = if let Op::Reduce(_) = plan.op { plan.inputs[0].branches() } else { &[] };
    let joins = bodies.iter().filter(|body| body.as_select().is_some() && physical.can_pipeline(body, plan));
    [plan].into_iter().chain(joins).try_for_each(|node| admit(environment, steps, node))
}

/// Parameters are bound first, as they may choose between expressions.
fn admit(environment: &Environment, steps: &dyn RowSteps, plan: &Plan) -> Attempt<()> {
    let bound = plan.as_select().and_then(|select| environment.bind_select(select).ok()).map(Op::Select);
    steps.admit(bound.as_ref().unwrap_or(&plan.op), &plan.schema)
}
