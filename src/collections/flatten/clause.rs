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
    /// A join that finds exactly one row for every match, such as a segment's aggregate. For an existence
    /// test, the second plan lists the non-empty segments, for a semi or anti join.
    Lookup(Atom, Option<Plan>),
}

/// Some rows, and a variable for each column.
#[derive(Clone)]
pub(super) struct Atom {
    pub rows: Plan,
    /// Variables that are already bound, which the leading columns are joined with.
    pub given: Vec<usize>,
    pub binds: Vec<usize>,
    /// The outer generators that `rows` was computed for. Under exactly those, it needs no semi join with the
    /// context.
    pub reached_by: Option<Rc<[Plan]>>,
}

impl Atom {
    pub fn new(rows: Plan, given: Vec<usize>, binds: Vec<usize>) -> Self {
        Self { rows, given, binds, reached_by: None }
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
        let of_atom = |atom: &Atom| {
            let [given, binds] = [&atom.given, &atom.binds].map(|all| all.iter().map(renamed).collect());
            Atom { given, binds, ..atom.clone() }
        };
        match self {
            Self::Each(atom) => Self::Each(of_atom(atom)),
            Self::Absent(atom) => Self::Absent(of_atom(atom)),
            Self::Filter(condition) => Self::Filter(rename(condition, renaming)),
            Self::Unnest(variable, array) => Self::Unnest(renamed(variable), rename(array, renaming)),
            Self::Bind(variable, value) => Self::Bind(renamed(variable), rename(value, renaming)),
            Self::Lookup(atom, nonempty) => Self::Lookup(of_atom(atom), nonempty.clone()),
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
