//! A query in the form that the planner orders.

use crate::plan::{Expr, Function, Select, Step};
use crate::storage::Type;

/// No atom repeats a variable, and no filter is a conjunction.
pub(super) struct Query {
    pub variables: usize,
    pub types: Vec<Type>,
    pub atoms: Vec<Vec<usize>>,
    pub steps: Vec<Clause>,
    /// For each variable, the step that gives it a value.
    pub binders: Vec<Option<usize>>,
}

/// A step, with what the planner asks of it again and again.
pub(super) struct Clause {
    pub step: Step,
    pub reads: Vec<usize>,
    pub can_fail: bool,
    /// The input of a negation.
    pub input: usize,
}

impl Query {
    pub fn new(select: &Select) -> Self {
        let (mut types, mut atoms) = (select.variables.clone(), select.atoms.clone());
        let mut steps = Vec::new();
        for atom in &mut atoms {
            for column in 1..atom.len() {
                if atom[..column].contains(&atom[column]) {
                    let (first, ty) = (select.variable(atom[column]), types[atom[column]].clone());
                    atom[column] = types.len();
                    let both = vec![first, Expr::Variable(atom[column], ty.clone())];
                    steps.push(Step::Filter(Expr::condition(Function::Equal, both)));
                    types.push(ty);
                }
            }
        }
        for step in &select.steps {
            match step {
                Step::Filter(condition) => steps.extend(conjuncts(condition).into_iter().map(Step::Filter)),
                other => steps.push(other.clone()),
            }
        }
        let mut binders = vec![None; types.len()];
        for (index, step) in steps.iter().enumerate() {
            step.binds().into_iter().for_each(|variable| binders[variable] = Some(index));
        }
        let mut next_input = atoms.len();
        let clause = |step: Step| {
            let input = next_input;
            next_input += usize::from(matches!(step, Step::Absent(_)));
            Clause { reads: step.reads(), can_fail: step.expr().is_some_and(Expr::can_fail), input, step }
        };
        let steps: Vec<Clause> = steps.into_iter().map(clause).collect();
        Self { variables: types.len() + steps.len(), types, atoms, steps, binders }
    }

    /// A variable in which to compute a join key for the equality at `step`.
    pub fn key_variable(&self, step: usize) -> usize {
        self.types.len() + step
    }

    /// `expr`, with its value in place of each variable that a step has yet to assign.
    pub fn spelled_out(&self, expr: &Expr, known: &[bool]) -> Expr {
        expr.replace(&mut |part| {
            let binder = self.binders[part.as_variable().filter(|&variable| !known[variable])?]?;
            let Step::Bind(_, value) = &self.steps[binder].step else { return None };
            (!value.is_draw()).then(|| value.clone())
        })
    }

    /// The column of a relation that a variable matches, as an index key.
    pub fn column(&self, column: usize, variable: usize) -> Expr {
        Expr::Variable(column, self.types[variable].clone())
    }
}

impl Clause {
    /// The two sides of an equality, both ways round.
    pub fn equated(&self) -> impl Iterator<Item = (&Expr, &Expr)> {
        let sides = match &self.step {
            Step::Filter(condition) => match condition.as_call() {
                Some((Function::Equal, [a, b])) => Some([(a, b), (b, a)]),
                _ => None,
            },
            _ => None,
        };
        sides.into_iter().flatten()
    }
}

pub(super) fn conjuncts(condition: &Expr) -> Vec<Expr> {
    condition.operands_of(&Function::And).into_iter().cloned().collect()
}
