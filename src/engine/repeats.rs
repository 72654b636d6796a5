//! Refuses a sum of values whose input had repeats that were merged: two equal payments must not
//! become one unless the user says so.
//!
//! The values are followed through the plan, so the rule is one for every language. A result
//! remembers the columns that they reach, for the programs that read it later.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Engine;
use crate::error::{Error, Result};
use crate::formats::Graph;
use crate::plan::{Merged, Merges, Op, Plan, Reduction, Scope, Select};

/// By the name under which a plan scans them, for the tables that are not the engine's.
pub(super) type ScannedMerges = std::collections::HashMap<Arc<str>, Merges>;

impl Engine {
    /// The merges of each of `roots`, unless a node under them sums such values.
    pub(super) fn follow_merges(&self, roots: &[Plan], scanned: &ScannedMerges) -> Result<Vec<Merges>> {
        let nodes = Plan::post_order(roots);
        let mut sources = Vec::new();
        for node in &nodes {
            let merges = match &node.op {
                Op::Edges if self.graph.as_ref().is_some_and(Graph::had_repeats) => {
                    &Merges::from([(Op::WEIGHT_COLUMN, Merged::Graph)])
                }
                Op::Scan { name, .. } if let Some(merges) = scanned.get(name) => merges,
                Op::Scan { name, .. } if let Some(stored) = self.stored.get(name) => &stored.merges,
                _ => continue,
            };
            let held = merges.range(..node.schema.len());
            sources.extend(held.map(|(&column, input)| (Place::Column(node, column), input.clone())));
        }
        if sources.is_empty() {
            return Ok(vec![Merges::new(); roots.len()]);
        }
        let reached = Flows::among(&nodes).follow(sources)?;
        let merges = |root: &Plan| {
            let input = |column| Some((column, reached.get(&Place::Column(root, column))?.clone()));
            (0..root.schema.len()).filter_map(input).collect()
        };
        Ok(roots.iter().map(merges).collect())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'a> {
    Column(&'a Plan, usize),
    /// A variable of a select.
    Variable(&'a Plan, usize),
    /// A relation of a loop or fixpoint, and its column.
    Carried(Scope, usize, usize),
    /// Where a node adds values up.
    Sum(&'a Plan),
}

/// The places that each place's values go on to.
#[derive(Default)]
struct Flows<'a>(HashMap<Place<'a>, Vec<Place<'a>>>);

impl<'a> Flows<'a> {
    fn among(nodes: &'a [Plan]) -> Self {
        let mut flows = Self::default();
        nodes.iter().for_each(|node| flows.add_node(node));
        flows
    }

    fn follow(&self, mut pending: Vec<(Place<'a>, Merged)>) -> Result<HashMap<Place<'a>, Merged>> {
        let mut reached = HashMap::new();
        while let Some((place, input)) = pending.pop() {
            if let Place::Sum(node) = place {
                let span = node.origin.as_ref().and_then(|origin| origin.span.as_ref());
                return Err(span.into_iter().fold(refusal(&input), Error::at));
            }
            if reached.try_insert(place, input.clone()).is_ok() {
                pending.extend(self.0.get(&place).into_iter().flatten().map(|&next| (next, input.clone())));
            }
        }
        Ok(reached)
    }

    fn add(&mut self, from: Place<'a>, to: Place<'a>) {
        self.0.entry(from).or_default().push(to);
    }

    /// From each column of a node's input to the place that `to` gives for it, if any.
    fn add_input(&mut self, input: &'a Plan, to: impl Fn(usize) -> Option<Place<'a>>) {
        for column in 0..input.schema.len() {
            to(column).into_iter().for_each(|to| self.add(Place::Column(input, column), to));
        }
    }

    fn add_node(&mut self, node: &'a Plan) {
        let own = |column| Some(Place::Column(node, column));
        match (&node.op, &node.inputs[..]) {
            (Op::Select(select), _) => self.add_select(node, select),
            (Op::Reduce(reduction), [input]) => self.add_reduction(node, reduction, input),
            (Op::Accumulate(machine), [input]) => {
                self.add_input(input, |at| if at < machine.keys { own(at) } else { Some(Place::Sum(node)) });
            }
            (&Op::Loop { scope }, inputs) => {
                for (input, index) in inputs.iter().zip((0..inputs.len() / 2).cycle()) {
                    self.add_input(input, |at| Some(Place::Carried(scope, index, at)));
                }
            }
            (Op::Fixpoint { scope, reductions }, inputs) => {
                for (input, (index, reduction)) in inputs.iter().zip(reductions.iter().enumerate().cycle()) {
                    let carried = |at| (at < reduction.keys).then_some(Place::Carried(*scope, index, at));
                    self.add_input(input, carried);
                }
            }
            (&Op::Variable { scope, index }, _) => self.add_carried(scope, index, node),
            (&Op::Output(index), [owner])
                if let Op::Loop { scope } | Op::Fixpoint { scope, .. } = owner.op =>
            {
                self.add_carried(scope, index, node);
            }
            (Op::ReadPass, [table, _]) => self.add_input(table, |at| own(at.checked_sub(1)?)),
            (Op::WritePass, [table, _, rows]) => {
                self.add_input(table, own);
                self.add_input(rows, |at| own(at + 1));
            }
            (_, inputs) => inputs.iter().for_each(|input| self.add_input(input, own)),
        }
    }

    fn add_select(&mut self, node: &'a Plan, select: &Select) {
        let variable = |variable| Place::Variable(node, variable);
        for (atom, input) in select.atoms.iter().zip(&node.inputs) {
            self.add_input(input, |at| Some(variable(atom[at])));
        }
        let steps = select.steps.iter().filter_map(|step| Some((step.reads(), variable(step.binds()?))));
        let outputs =
            (0..).zip(&select.output).map(|(at, value)| (value.variables(), Place::Column(node, at)));
        for (reads, to) in steps.chain(outputs) {
            reads.into_iter().for_each(|read| self.add(variable(read), to));
        }
    }

    /// Repeats make no difference to a minimum or a set, so values stop at those.
    fn add_reduction(&mut self, node: &'a Plan, reduction: &Reduction, input: &'a Plan) {
        self.add_input(input, |at| (at < reduction.keys).then_some(Place::Column(node, at)));
        for (_, column) in reduction.placed_folds().filter(|(fold, _)| !fold.is_idempotent()) {
            self.add(Place::Column(input, column), Place::Sum(node));
        }
    }

    fn add_carried(&mut self, scope: Scope, index: usize, reader: &'a Plan) {
        for at in 0..reader.schema.len() {
            self.add(Place::Carried(scope, index, at), Place::Column(reader, at));
        }
    }
}

fn refusal(input: &Merged) -> Error {
    let (input, remedy) = match input {
        Merged::Graph => ("the graph", "read or convert the original file".into()),
        Merged::Table(table) => (&**table, format!("declare {table} as a `multiset`, or load it")),
    };
    Error::data(format!("this adds up values of {input}, whose input had repeated rows that were merged"))
        .with_help(format!(
            "{remedy} with `--repeats sum` to count every repeat, or `--repeats merge` to count it once"
        ))
}
