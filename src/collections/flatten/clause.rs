//! The parts of a comprehension.

use std::rc::Rc;

use hashbrown::HashSet;

use super::value::{Renaming, rename};
use crate::plan::{Expr, Plan};

#[derive(Clone)]
pub(super) enum Clause {
    /// Each matching row.
    Each(Atom),
    /// Passes if no row matches.
    Absent(Atom),
    Filter(Expr),
    /// Each item of an array.
    Unnest(usize, Expr),
    Bind(usize, Expr),
    /// The row that is there for every match. If it tells whether a list has items, the plan has
    /// just the segments that do.
    Lookup(Atom, Option<Plan>),
}

/// Some rows, and a variable for each column.
#[derive(Clone)]
pub(super) struct Atom {
    pub rows: Plan,
    /// For the leading columns, which must equal them.
    pub given: Vec<usize>,
    pub binds: Vec<usize>,
    /// A context that is just these generators reaches every row.
    pub reached_by: Option<Rc<[Plan]>>,
}

impl Atom {
    pub fn new(rows: Plan, given: Vec<usize>, binds: Vec<usize>) -> Self {
        Self { rows, given, binds, reached_by: None }
    }

    fn renamed(&self, renaming: &Renaming) -> Self {
        let renamed = |variables: &[usize]| {
            variables.iter().map(|variable| *renaming.get(variable).unwrap_or(variable)).collect()
        };
        Self { given: renamed(&self.given), binds: renamed(&self.binds), ..self.clone() }
    }
}

impl Clause {
    pub fn never() -> Self {
        Self::Filter(Expr::Constant(false.into()))
    }

    pub fn is_never(&self) -> bool {
        matches!(self, Self::Filter(condition) if *condition == Expr::Constant(false.into()))
    }

    /// Whether it only gives values to variables, and so can go if nothing reads them.
    pub fn is_definition(&self) -> bool {
        matches!(self, Self::Bind(..) | Self::Lookup(..))
    }

    pub fn is_generator(&self) -> bool {
        !self.is_definition() && !self.binds().is_empty()
    }

    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Filter(expr) | Self::Unnest(_, expr) | Self::Bind(_, expr) => Some(expr),
            Self::Each(_) | Self::Absent(_) | Self::Lookup(..) => None,
        }
    }

    pub fn can_fail(&self) -> bool {
        self.expr().is_some_and(Expr::can_fail)
    }

    pub fn reads(&self) -> Vec<usize> {
        match self {
            Self::Each(atom) | Self::Absent(atom) | Self::Lookup(atom, _) => atom.given.clone(),
            Self::Filter(expr) | Self::Unnest(_, expr) | Self::Bind(_, expr) => expr.variables(),
        }
    }

    pub fn binds(&self) -> &[usize] {
        match self {
            Self::Each(atom) | Self::Lookup(atom, _) => &atom.binds,
            Self::Unnest(variable, _) | Self::Bind(variable, _) => std::slice::from_ref(variable),
            Self::Absent(_) | Self::Filter(_) => &[],
        }
    }

    pub fn renamed(&self, renaming: &Renaming) -> Self {
        let renamed = |variable: &usize| *renaming.get(variable).unwrap_or(variable);
        match self {
            Self::Each(atom) => Self::Each(atom.renamed(renaming)),
            Self::Absent(atom) => Self::Absent(atom.renamed(renaming)),
            Self::Filter(condition) => Self::Filter(rename(condition, renaming)),
            Self::Unnest(variable, array) => Self::Unnest(renamed(variable), rename(array, renaming)),
            Self::Bind(variable, value) => Self::Bind(renamed(variable), rename(value, renaming)),
            Self::Lookup(atom, filled) => Self::Lookup(atom.renamed(renaming), filled.clone()),
        }
    }
}

/// The clauses without the definitions that neither they nor `outputs` read.
pub(super) fn live<'a>(
    clauses: impl DoubleEndedIterator<Item = &'a Clause>,
    outputs: &[Expr],
) -> Vec<Clause> {
    let mut read: HashSet<usize> = outputs.iter().flat_map(Expr::variables).collect();
    let mut kept = Vec::new();
    for clause in clauses.rev() {
        if !clause.is_definition() || clause.binds().iter().any(|variable| read.contains(variable)) {
            read.extend(clause.reads());
            kept.push(clause.clone());
        }
    }
    kept.reverse();
    kept
}
