//! Tells a window that only its first positions are read, so that it selects them and sorts no others.

use crate::optimize::attributes::Attributes;
use crate::plan::{Measure, Op, Plan, Window};

pub(super) fn limit_positions(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let select = plan.as_select()?;
    select.atoms.iter().zip(&plan.inputs).enumerate().find_map(|(place, (atom, input))| {
        let Op::Window(Window { segment, order, measure: Measure::Position { limit: None } }) = &input.op
        else {
            return None;
        };
        let (limit, _) = select.limit_on(atom[atom.len() - 1]);
        (limit < usize::MAX && attributes.has_one_use(input)).then(|| {
            let mut inputs = plan.inputs.clone();
            inputs[place] = input.inputs[0]
                .numbered(*segment, order.clone(), Some(limit))
                .with_origin(input.origin.clone());
            plan.with_inputs(inputs)
        })
    })
}
