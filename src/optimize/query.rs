//! A [`Select`] with its inputs beside the atoms that read them, which is easier to rearrange.

use super::attributes::Attributes;
use crate::plan::{Expr, Function, Names, Plan, Select, Step};
use crate::storage::Type;

#[derive(Clone, PartialEq)]
pub(super) struct Query {
    pub variables: Vec<Type>,
    pub atoms: Vec<Atom>,
    pub clauses: Vec<Clause>,
    pub output: Vec<Expr>,
    pub names: Names,
}

#[derive(Clone, PartialEq)]
pub(super) struct Atom {
    pub input: Plan,
    pub variables: Vec<usize>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Clause {
    pub step: Step,
    /// What a [`Step::Absent`] looks in.
    pub input: Option<Plan>,
}

impl From<Step> for Clause {
    fn from(step: Step) -> Self {
        Self { step, input: None }
    }
}

impl Clause {
    pub fn as_filter(&self) -> Option<&Expr> {
        if let Step::Filter(condition) = &self.step { Some(condition) } else { None }
    }

    /// The function and the two variables of a filter such as `a < b`.
    pub fn as_comparison(&self) -> Option<(&Function, usize, usize)> {
        match self.as_filter()?.as_call()? {
            (function, [Expr::Variable(left, _), Expr::Variable(right, _)]) => {
                Some((function, *left, *right))
            }
            _ => None,
        }
    }

    pub fn can_fail(&self) -> bool {
        self.step.expr().is_some_and(Expr::can_fail)
    }
}

impl Query {
    /// The node's own query if it is a select, and otherwise one that copies its rows.
    pub fn of(plan: &Plan) -> Self {
        let Some(select) = plan.as_select() else { return Self::reading(plan) };
        let mut inputs = plan.inputs.iter().cloned();
        let atoms = select.atoms.iter().zip(&mut inputs);
        let atoms = atoms.map(|(variables, input)| Atom { input, variables: variables.clone() }).collect();
        let clause = |step: &Step| {
            let input = if matches!(step, Step::Absent(_)) { inputs.next() } else { None };
            Clause { step: step.clone(), input }
        };
        let clauses = select.steps.iter().map(clause).collect();
        let Select { variables, output, names, .. } = select;
        Self { variables: variables.clone(), atoms, clauses, output: output.clone(), names: names.clone() }
    }

    pub fn reading(plan: &Plan) -> Self {
        let columns = 0..plan.schema.len();
        Self {
            variables: plan.schema.clone(),
            atoms: vec![Atom { input: plan.clone(), variables: columns.clone().collect() }],
            clauses: Vec::new(),
            output: columns.map(|column| plan.column(column)).collect(),
            names: Names::default(),
        }
    }

    /// A query over the same variables, with nothing in it yet.
    pub fn emptied(&self) -> Self {
        let (variables, names) = (self.variables.clone(), self.names.clone());
        Self { variables, atoms: Vec::new(), clauses: Vec::new(), output: Vec::new(), names }
    }

    pub fn into_plan(self, attributes: &Attributes) -> Plan {
        let query = self.canonical(attributes);
        if let Some((input, columns)) = query.as_projection()
            && columns.into_iter().eq(0..input.schema.len())
            // The step of a fixpoint stays a select.
            && !attributes.is_recursive(input)
        {
            return input.clone();
        }
        let (atoms, mut inputs): (_, Vec<Plan>) =
            query.atoms.into_iter().map(|atom| (atom.variables, atom.input)).unzip();
        inputs.extend(query.clauses.iter().filter_map(|clause| clause.input.clone()));
        let steps = query.clauses.into_iter().map(|clause| clause.step).collect();
        let Self { variables, output, names, .. } = query;
        Plan::select(Select { variables, atoms, steps, output, names }, inputs)
    }

    /// Numbers variables by first use, and orders what is symmetric, so that two spellings of
    /// one query compare equal.
    pub fn canonical(mut self, attributes: &Attributes) -> Self {
        let mut used = Vec::new();
        self.output.iter().for_each(|expr| expr.walk(&mut |part| used.extend(part.as_variable())));
        used.extend(self.atoms.iter().flat_map(|atom| &atom.variables));
        used.extend(self.clauses.iter().filter_map(|clause| clause.step.binds()));
        let mut numbers = vec![None; self.variables.len()];
        let mut kept = Vec::new();
        for variable in used {
            numbers[variable].get_or_insert_with(|| {
                kept.push(variable);
                kept.len() - 1
            });
        }
        self.renumber(|variable| numbers[variable].unwrap_or(variable));
        self.variables = kept.iter().map(|&variable| self.variables[variable].clone()).collect();
        self.names = kept.iter().map(|&variable| self.names.get(variable).cloned()).collect();
        for atom in self.atoms.iter_mut().filter(|atom| attributes.of(&atom.input).symmetric) {
            atom.variables[..2].sort_unstable();
        }
        for index in 0..self.clauses.len() {
            if let Some((Function::NotEqual, left, right)) = self.clauses[index].as_comparison()
                && left > right
            {
                let operands = vec![self.variable(right), self.variable(left)];
                self.clauses[index].step = Step::Filter(Expr::condition(Function::NotEqual, operands));
            }
        }
        self
    }

    pub fn variable(&self, variable: usize) -> Expr {
        Expr::Variable(variable, self.variables[variable].clone())
    }

    pub fn new_variable(&mut self, ty: Type) -> usize {
        self.variables.push(ty);
        self.variables.len() - 1
    }

    pub fn renumber(&mut self, renumbered: impl Fn(usize) -> usize) {
        let renumber = |variable: &mut usize| *variable = renumbered(*variable);
        self.atoms.iter_mut().flat_map(|atom| &mut atom.variables).for_each(renumber);
        for clause in &mut self.clauses {
            match &mut clause.step {
                Step::Bind(variable, _) | Step::Unnest(variable, _) => renumber(variable),
                Step::Absent(terms) => terms.iter_mut().flatten().for_each(renumber),
                Step::Filter(_) => {}
            }
        }
        self.map_exprs(|expr| expr.renumber(&renumbered));
    }

    /// Makes two variables one.
    pub fn unify(&mut self, kept: usize, dropped: usize) {
        self.renumber(|variable| if variable == dropped { kept } else { variable });
        if self.names.get(kept).is_none() && self.names.get(dropped).is_some() {
            let name = |variable| self.names.get(if variable == kept { dropped } else { variable }).cloned();
            self.names = (0..self.variables.len()).map(name).collect();
        }
    }

    pub fn map_exprs(&mut self, mut change: impl FnMut(&Expr) -> Expr) {
        self.clauses.iter_mut().for_each(|clause| clause.step = clause.step.map_expr(&mut change));
        self.output = self.output.iter().map(change).collect();
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.clauses.iter().filter_map(|clause| clause.step.expr()).chain(&self.output)
    }

    /// The [`canonical`](Self::canonical) form in which the outputs after the first `keys` do not affect how the
    /// atoms' variables are numbered.
    pub fn canonical_by_keys(mut self, keys: usize, attributes: &Attributes) -> Self {
        let matched = self.atoms.iter().flat_map(|atom| &atom.variables).map(|&at| self.variable(at));
        let matched = Vec::from_iter(matched);
        let added = keys..keys + matched.len();
        self.output.splice(keys..keys, matched);
        let mut query = self.canonical(attributes);
        query.output.drain(added);
        query
    }

    /// How many atom columns hold the variable.
    pub fn matches_of(&self, variable: usize) -> usize {
        self.atoms.iter().flat_map(|atom| &atom.variables).filter(|&&other| other == variable).count()
    }

    /// Whether a clause or the output reads the variable.
    pub fn reads(&self, variable: usize) -> bool {
        self.clauses.iter().any(|clause| clause.step.reads().contains(&variable))
            || self.output.iter().any(|expr| expr.variables().contains(&variable))
    }

    /// Whether one column of an atom holds the variable, and nothing reads it.
    pub fn ignores(&self, variable: usize) -> bool {
        self.matches_of(variable) == 1 && !self.reads(variable)
    }

    /// The input and its columns, if all this does is pick columns.
    pub fn as_projection(&self) -> Option<(&Plan, Vec<usize>)> {
        let ([atom], []) = (&self.atoms[..], &self.clauses[..]) else { return None };
        let column =
            |expr: &Expr| atom.variables.iter().position(|&variable| Some(variable) == expr.as_variable());
        let columns = self.output.iter().map(column).collect::<Option<_>>()?;
        atom.variables
            .iter()
            .all(|&variable| self.matches_of(variable) == 1)
            .then_some((&atom.input, columns))
    }

    /// Replaces assigned variables by their expressions, where `worthwhile` accepts the
    /// expression and the number of its readers.
    pub fn inline_binds(&mut self, worthwhile: impl Fn(&Expr, usize) -> bool) {
        /// Keeps a chain of assignments from growing into a huge or deep tree.
        const LARGEST: usize = 64;
        let mut index = 0;
        while let Some(clause) = self.clauses.get(index) {
            let Step::Bind(variable, value) = clause.step.clone() else {
                index += 1;
                continue;
            };
            let readers = || {
                let mut readers = 0;
                let mut count = |part: &Expr| readers += usize::from(part.as_variable() == Some(variable));
                self.exprs().for_each(|expr| expr.walk(&mut count));
                readers
            };
            let negated = |clause: &Clause| clause.input.is_some() && clause.step.reads().contains(&variable);
            if let Some(same) = value.as_variable() {
                self.clauses.remove(index);
                self.unify(same, variable);
            } else if value.size() <= LARGEST
                && !value.is_draw()
                && worthwhile(&value, readers())
                && !self.clauses.iter().any(negated)
            {
                self.clauses.remove(index);
                self.map_exprs(|expr| {
                    expr.replace(&mut |part| (part.as_variable() == Some(variable)).then(|| value.clone()))
                });
            } else {
                index += 1;
            }
        }
    }
}
