//! Finds where a plan adds up the graph's weights, which is wrong if repeated edges were merged.

use hashbrown::HashSet;

use crate::plan::{Expr, Fold, Op, Plan, Scope, Select};

/// The nodes that sum values which come from the weights.
pub(super) fn sums_of_weights(roots: &[Plan]) -> Vec<Plan> {
    let nodes = Plan::post_order(roots);
    let mut flow = Flow::default();
    loop {
        let known = flow.columns.len() + flow.variables.len();
        nodes.iter().for_each(|node| flow.visit(node));
        if known == flow.columns.len() + flow.variables.len() {
            break;
        }
    }
    let sums = |node: &&Plan| match &node.op {
        Op::Reduce(reduction) => {
            reduction.placed_folds().any(|(fold, column)| *fold == Fold::Sum && flow.has(node, column))
        }
        Op::Accumulate(machine) => flow.has(node, machine.keys),
        _ => false,
    };
    nodes.iter().filter(sums).cloned().collect()
}

/// The columns that the weights are known to reach.
#[derive(Default)]
struct Flow {
    columns: HashSet<(Plan, usize)>,
    /// A relation of a loop or fixpoint, and its column.
    variables: HashSet<(Scope, usize, usize)>,
}

impl Flow {
    fn has(&self, node: &Plan, column: usize) -> bool {
        self.columns.contains(&(node.clone(), column))
    }

    fn visit(&mut self, node: &Plan) {
        if let Op::Loop { scope } | Op::Fixpoint { scope, .. } = node.op {
            for (input, index) in node.inputs.iter().zip((0..node.inputs.len() / 2).cycle()) {
                let reached: Vec<usize> = (0..input.schema.len()).filter(|&at| self.has(input, at)).collect();
                self.variables.extend(reached.into_iter().map(|column| (scope, index, column)));
            }
        }
        for column in 0..node.schema.len() {
            if self.reaches(node, column) {
                self.columns.insert((node.clone(), column));
            }
        }
    }

    fn reaches(&self, node: &Plan, column: usize) -> bool {
        match (&node.op, node.inputs.first()) {
            (Op::Edges, _) => column == Op::WEIGHT_COLUMN,
            (Op::Variable { scope, index }, _) => self.variables.contains(&(*scope, *index, column)),
            (Op::Output(index), Some(owner)) => {
                matches!(owner.op, Op::Loop { scope } | Op::Fixpoint { scope, .. }
                    if self.variables.contains(&(scope, *index, column)))
            }
            (Op::Select(select), _) => self.reaches_expr(node, select, &select.output[column]),
            (Op::Accumulate(machine), Some(input)) if column >= machine.keys => {
                (machine.keys..input.schema.len()).any(|argument| self.has(input, argument))
            }
            _ => node.inputs.iter().any(|input| self.has(input, column)),
        }
    }

    fn reaches_expr(&self, node: &Plan, select: &Select, expr: &Expr) -> bool {
        let mut read = expr.variables();
        for step in select.steps.iter().rev() {
            if step.binds().is_some_and(|bound| read.contains(&bound)) {
                read.extend(step.reads());
            }
        }
        select.atoms.iter().zip(&node.inputs).any(|(atom, input)| {
            atom.iter()
                .enumerate()
                .any(|(column, variable)| read.contains(variable) && self.has(input, column))
        })
    }
}
