//! Completes a recursion through negation or through an aggregate that is not a minimum or maximum.

use std::sync::Arc;

use crate::plan::{Expr, Extreme, Fold, Node, Op, Plan, Reduction, Scope, Select, Step, Trend};
use crate::storage::Type;

/// The relations of a recursion, with a reduction, a seed and a step for each.
pub(super) struct Members {
    pub scope: Scope,
    pub reductions: Vec<Reduction>,
    pub seeds: Vec<Plan>,
    pub steps: Vec<Plan>,
}

impl Members {
    /// `tables` names the relations.
    pub fn into_plan(mut self, tables: Vec<Arc<str>>) -> Plan {
        let mut next = 0;
        while let Some(step) = self.steps.get(next).cloned() {
            self.steps[next] = self.flattened(&step);
            next += 1;
        }
        let growth = [Extreme::Max, Extreme::Min].into_iter().find(|&toward| self.grows(toward));
        let Self { scope, reductions, seeds, steps } = self;
        Plan::new(Op::Recursion { scope, reductions, tables, growth }, [seeds, steps].concat(), Vec::new())
    }

    fn member(&self, input: &Plan) -> Option<usize> {
        if let Op::Variable { scope, index } = input.op {
            (scope == self.scope).then_some(index)
        } else {
            None
        }
    }

    /// A step whose joins read the recursion only through its variables, and negate only whole rows.
    /// Whatever else they would read of it becomes one more relation.
    fn flattened(&mut self, step: &Plan) -> Plan {
        let Some(mut select) = step.as_select().cloned() else {
            return step.with_inputs(step.inputs.iter().map(|part| self.flattened(part)).collect());
        };
        let mut inputs = step.inputs.clone();
        let negations = Vec::from_iter(select.negations().map(|(place, _)| place));
        for (at, input) in inputs.iter_mut().enumerate() {
            if Plan::post_order(std::slice::from_ref(input)).iter().all(|node| self.member(node).is_none()) {
                continue;
            }
            if let Some(negation) = at.checked_sub(select.atoms.len())
                && let Step::Absent(terms) = &mut select.steps[negations[negation]]
                && terms.contains(&None)
            {
                let given = (0..terms.len()).filter(|&column| terms[column].is_some());
                let mut output = Vec::from_iter(given.map(|column| input.column(column)));
                terms.retain(Option::is_some);
                if output.is_empty() {
                    // A relation needs a column.
                    output.push(Expr::blank(&Type::Int));
                    terms.push(None);
                }
                *input = input.map(output);
            }
            if self.member(input).is_none() {
                *input = self.add(input);
            }
        }
        Node { op: Op::Select(select), inputs, ..Node::clone(step) }.into()
    }

    /// A variable for the distinct rows of `rows`.
    fn add(&mut self, rows: &Plan) -> Plan {
        let (scope, index, schema) = (self.scope, self.steps.len(), rows.schema.clone());
        self.reductions.push(Reduction::distinct(schema.len()));
        self.seeds.push(Plan::union(schema.clone(), Vec::new()));
        self.steps.push(if let Op::Reduce(_) = rows.op { &rows.inputs[0] } else { rows }.clone());
        Plan::new(Op::Variable { scope, index }, Vec::new(), schema)
    }

    /// Whether all aggregates are sums, and no match is lost or changed as those move toward an extreme.
    fn grows(&self, toward: Extreme) -> bool {
        let is_set_or_sum = |(reduction, seed): (&Reduction, &Plan)| match &reduction.folds[..] {
            [Fold::Sum] => seed.schema[reduction.keys].is_number(),
            folds => folds.is_empty(),
        };
        self.reductions.iter().zip(&self.seeds).all(is_set_or_sum)
            && self.steps.iter().all(|step| self.keeps_matches(step, toward))
    }

    fn keeps_matches(&self, step: &Plan, toward: Extreme) -> bool {
        let Some(select @ Select { atoms, output, .. }) = step.as_select() else {
            return step.inputs.iter().all(|part| self.keeps_matches(part, toward));
        };
        let reads = step.inputs.iter().enumerate();
        let reads = reads.filter_map(|(at, input)| Some((at, self.reductions[self.member(input)?].keys)));
        reads.clone().all(|(at, _)| at < atoms.len())
            && select.trend(reads, output.len() - 1, toward) == Trend::Fixed
    }
}
