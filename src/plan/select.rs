//! The join operator, which also filters and computes.

use super::{Expr, Names};
use crate::storage::Type;

/// A conjunctive query: one output row for each way to match all atoms and pass all steps.
///
/// With no atom there is one match, so this is also how a literal row is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Select {
    /// The type of each variable.
    pub variables: Vec<Type>,
    /// Atom `i` matches input `i`, with a variable for each column. Sharing one means equality.
    pub atoms: Vec<Vec<usize>>,
    /// In order, after all atoms. Only a step that cannot fail may run earlier.
    pub steps: Vec<Step>,
    pub output: Vec<Expr>,
    /// Of the variables.
    #[cfg_attr(feature = "cluster", serde(skip))]
    pub names: Names,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Step {
    Filter(Expr),
    /// Gives a new variable a value.
    Bind(usize, Expr),
    /// Gives a new variable each item of a list in turn.
    Unnest(usize, Expr),
    /// Passes if no row of an input has these variables' values; `None` matches anything.
    /// The n-th such step reads the n-th input after those of the atoms.
    Absent(Vec<Option<usize>>),
}

impl Select {
    /// Reads one input, whose column `i` is variable `i`.
    pub fn over(schema: &[Type], steps: Vec<Step>, output: Vec<Expr>) -> Self {
        let atoms = vec![(0..schema.len()).collect()];
        Self { variables: schema.to_vec(), atoms, steps, output, names: Names::default() }
    }

    /// Gives the rows of one input as they are.
    pub fn identity(schema: &[Type]) -> Self {
        let columns = schema.iter().enumerate().map(|(at, ty)| Expr::Variable(at, ty.clone()));
        Self::over(schema, Vec::new(), columns.collect())
    }

    pub fn variable(&self, variable: usize) -> Expr {
        Expr::Variable(variable, self.variables[variable].clone())
    }

    pub fn new_variable(&mut self, ty: Type) -> usize {
        self.variables.push(ty);
        self.variables.len() - 1
    }

    /// The same query with `change` applied to each of its expressions.
    pub fn map_exprs(&self, mut change: impl FnMut(&Expr) -> Expr) -> Self {
        let steps = self.steps.iter().map(|step| step.map_expr(&mut change)).collect();
        let output = self.output.iter().map(change).collect();
        let (variables, atoms, names) = (self.variables.clone(), self.atoms.clone(), self.names.clone());
        Self { variables, atoms, steps, output, names }
    }
}

impl Step {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Filter(expr) | Self::Bind(_, expr) | Self::Unnest(_, expr) => Some(expr),
            Self::Absent(_) => None,
        }
    }

    pub fn reads(&self) -> Vec<usize> {
        match self {
            Self::Filter(expr) | Self::Bind(_, expr) | Self::Unnest(_, expr) => expr.variables(),
            Self::Absent(terms) => terms.iter().flatten().copied().collect(),
        }
    }

    pub fn binds(&self) -> Option<usize> {
        match self {
            Self::Bind(variable, _) | Self::Unnest(variable, _) => Some(*variable),
            Self::Filter(_) | Self::Absent(_) => None,
        }
    }

    pub fn map_expr(&self, change: impl FnOnce(&Expr) -> Expr) -> Self {
        match self {
            Self::Filter(expr) => Self::Filter(change(expr)),
            Self::Bind(variable, expr) => Self::Bind(*variable, change(expr)),
            Self::Unnest(variable, expr) => Self::Unnest(*variable, change(expr)),
            Self::Absent(terms) => Self::Absent(terms.clone()),
        }
    }
}
