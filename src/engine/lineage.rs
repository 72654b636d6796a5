//! Lineage: which columns of a plan a value reaches, and which operators a row's multiplicity affects.
//!
//! This is read off the plan, so it is one analysis for every language.

use hashbrown::{HashMap, HashSet};

use crate::plan::{Op, Plan, Reduction, Scope, Select};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place<'a> {
    Column(&'a Plan, usize),
    /// A variable of a select.
    Variable(&'a Plan, usize),
    /// A relation of a loop or fixpoint, and its column.
    Carried(Scope, usize, usize),
    /// The multiplicity of a node's rows.
    Rows(&'a Plan),
    /// The same for a relation of a loop. Those of a fixpoint have no repeats.
    CarriedRows(Scope, usize),
    /// The input of a node that removes duplicates.
    Distinct(&'a Plan),
    /// Where a node counts rows, adds them up, or picks some by position or by chance.
    Count(&'a Plan),
}

/// For each place, those that are computed directly from it.
#[derive(Default)]
pub(super) struct Lineage<'a>(HashMap<Place<'a>, Vec<Place<'a>>>);

/// Every place that is reached, or else the first node at which a count is.
pub(super) type Reached<'a> = Result<HashSet<Place<'a>>, &'a Plan>;

impl<'a> Lineage<'a> {
    pub fn of(nodes: &'a [Plan]) -> Self {
        let mut lineage = Self::default();
        for node in nodes {
            lineage.add_values(node);
            lineage.add_rows(node);
        }
        lineage
    }

    /// Where the places in `pending` lead.
    pub fn follow(&self, pending: Vec<Place<'a>>) -> Reached<'a> {
        self.follow_through(pending, |_| false)
    }

    /// Whether repeats among the rows of `node` reach neither a count nor one of the `roots`.
    pub fn ignores_repeats(&self, node: &'a Plan, roots: &'a [Plan]) -> bool {
        let reached = self.follow(vec![Place::Rows(node)]);
        reached.is_ok_and(|reached| !roots.iter().any(|root| reached.contains(&Place::Rows(root))))
    }

    /// Like [`follow`](Self::follow), where rows also keep their repeats in the sets that `holds_repeats` accepts.
    pub fn follow_through(
        &self,
        mut pending: Vec<Place<'a>>,
        holds_repeats: impl Fn(&Plan) -> bool,
    ) -> Reached<'a> {
        let mut places = HashSet::new();
        while let Some(place) = pending.pop() {
            match place {
                Place::Count(node) => return Err(node),
                Place::Distinct(node) if holds_repeats(node) => pending.push(Place::Rows(node)),
                _ if places.insert(place) => pending.extend(self.0.get(&place).into_iter().flatten()),
                _ => {}
            }
        }
        Ok(places)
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

    fn add_rows(&mut self, node: &'a Plan) {
        let (inputs, to) = match (&node.op, &node.inputs[..]) {
            // The other inputs are negated.
            (Op::Select(select), inputs) => (&inputs[..select.atoms.len()], Place::Rows(node)),
            (Op::Reduce(reduction), inputs) if reduction.folds.is_empty() => (inputs, Place::Distinct(node)),
            (Op::Reduce(reduction), _) if reduction.is_idempotent() => return,
            (Op::Fixpoint { .. } | Op::Cycles, _) => return,
            (Op::Recursion { reductions, .. }, inputs) => {
                let counted =
                    inputs.iter().zip(reductions.iter().cycle()).filter(|(_, it)| !it.is_idempotent());
                return counted.for_each(|(input, _)| self.add(Place::Rows(input), Place::Count(node)));
            }
            // The rows of a loop's relations are linked together with their columns.
            (Op::Loop { .. }, _) => return,
            (Op::Reduce(_) | Op::Top { .. } | Op::Window(_) | Op::Accumulate(_) | Op::Random(_), inputs) => {
                (&inputs[..1], Place::Count(node))
            }
            (&Op::Output(index), [owner]) if let Some((_, reductions)) = owner.op.recursion() => {
                let seeds =
                    if reductions[index].folds.is_empty() { &owner.inputs[index..=index] } else { &[] };
                (seeds, Place::Distinct(node))
            }
            (_, inputs) => (inputs, Place::Rows(node)),
        };
        inputs.iter().for_each(|input| self.add(Place::Rows(input), to));
    }

    fn add_values(&mut self, node: &'a Plan) {
        let own = |column| Some(Place::Column(node, column));
        match (&node.op, &node.inputs[..]) {
            (Op::Select(select), _) => self.add_select(node, select),
            (Op::Reduce(reduction), [input]) => {
                self.add_reduction(node, reduction, input, |at| Place::Column(node, at))
            }
            (Op::Accumulate(machine), [input]) => {
                self.add_input(
                    input,
                    |at| if at < machine.keys { own(at) } else { Some(Place::Count(node)) },
                );
            }
            (&Op::Loop { scope }, inputs) => {
                for (input, index) in inputs.iter().zip((0..inputs.len() / 2).cycle()) {
                    self.add(Place::Rows(input), Place::CarriedRows(scope, index));
                    self.add_input(input, |at| Some(Place::Carried(scope, index, at)));
                }
            }
            (op, inputs) if let Some((scope, reductions)) = op.recursion() => {
                for (input, (index, reduction)) in inputs.iter().zip(reductions.iter().enumerate().cycle()) {
                    self.add_reduction(node, reduction, input, |at| Place::Carried(scope, index, at));
                }
            }
            (&Op::Variable { scope, index }, _) => self.add_carried(scope, index, node),
            (&Op::Output(index), [owner]) if let Some(scope) = owner.op.binds() => {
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
    fn add_reduction(
        &mut self,
        node: &'a Plan,
        reduction: &Reduction,
        input: &'a Plan,
        key: impl Fn(usize) -> Place<'a>,
    ) {
        self.add_input(input, |at| (at < reduction.keys).then(|| key(at)));
        for (_, column) in reduction.placed_folds().filter(|(fold, _)| !fold.is_idempotent()) {
            self.add(Place::Column(input, column), Place::Count(node));
        }
    }

    fn add_carried(&mut self, scope: Scope, index: usize, reader: &'a Plan) {
        self.add(Place::CarriedRows(scope, index), Place::Rows(reader));
        for at in 0..reader.schema.len() {
            self.add(Place::Carried(scope, index, at), Place::Column(reader, at));
        }
    }
}
