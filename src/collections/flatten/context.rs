//! The clauses that hold where a term is evaluated.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Flattener;
use super::clause::Clause;
use crate::plan::{Expr, Plan};

#[derive(Default)]
pub(super) struct Context {
    /// The definitions that read no list's variables. Any plan may include them.
    globals: Vec<Clause>,
    outer: Vec<Frame>,
    frame: Frame,
}

/// One iteration over a list.
#[derive(Default)]
struct Frame {
    /// The list's own clauses, and then definitions, which have a value for every item whatever branch it
    /// takes.
    clauses: Vec<Clause>,
    guards: Vec<Guard>,
}

/// A branch that is being evaluated.
pub(super) struct Guard {
    pub clauses: Vec<Clause>,
    /// Whether this branch and those around it in the frame are taken.
    pub is_reached: Expr,
}

impl Frame {
    fn guarded(&self) -> impl DoubleEndedIterator<Item = &Clause> {
        self.clauses.iter().chain(self.guards.iter().flat_map(|guard| &guard.clauses))
    }
}

impl Context {
    pub fn enter(&mut self, clauses: Vec<Clause>) {
        self.outer.push(std::mem::replace(&mut self.frame, Frame { clauses, guards: Vec::new() }));
    }

    /// Gives back the clauses that were entered, with the definitions made since.
    pub fn leave(&mut self) -> Vec<Clause> {
        std::mem::replace(&mut self.frame, self.outer.pop().unwrap_or_default()).clauses
    }

    pub fn guards(&mut self) -> &mut Vec<Guard> {
        &mut self.frame.guards
    }

    pub fn guard(&self) -> Option<&Expr> {
        self.frame.guards.last().map(|guard| &guard.is_reached)
    }

    /// Whether this is in no closure and no branch.
    pub fn is_outermost(&self) -> bool {
        self.outer.is_empty() && self.guard().is_none()
    }

    pub fn clauses(&self) -> impl DoubleEndedIterator<Item = &Clause> {
        self.outer.iter().chain([&self.frame]).flat_map(Frame::guarded)
    }

    /// The clauses without the guards of the innermost frame.
    pub fn unguarded_clauses(&self) -> impl DoubleEndedIterator<Item = &Clause> {
        self.outer.iter().flat_map(Frame::guarded).chain(&self.frame.clauses)
    }

    /// The rows that are iterated over, unless something filters them.
    pub fn generators(&self) -> Option<Rc<[Plan]>> {
        let rows =
            |clause: &Clause| if let Clause::Each(atom) = clause { Some(atom.rows.clone()) } else { None };
        self.clauses().filter(|clause| !clause.is_definition()).map(rows).collect()
    }
}

impl Flattener<'_> {
    pub(super) fn definition(&self, variable: usize) -> Option<&Clause> {
        let global = || self.variables.globals.get(&variable).map(|&place| &self.context.globals[place]);
        self.context.clauses().rfind(|clause| clause.binds().contains(&variable)).or_else(global)
    }

    /// The global definitions that it takes to read some variables, in order.
    pub(super) fn globals_for(&self, mut read: Vec<usize>) -> impl Iterator<Item = &Clause> {
        let mut places = BTreeSet::new();
        while let Some(variable) = read.pop() {
            if let Some(&place) = self.variables.globals.get(&variable)
                && places.insert(place)
            {
                read.extend(self.context.globals[place].reads());
            }
        }
        places.into_iter().map(|place| &self.context.globals[place])
    }

    pub(super) fn define(&mut self, definition: Clause) {
        if self.context.outer.is_empty()
            || matches!(&definition, Clause::Lookup(atom, _) if atom.given.is_empty())
        {
            let place = self.context.globals.len();
            self.variables.globals.extend(definition.binds().iter().map(|&variable| (variable, place)));
            self.context.globals.push(definition);
        } else {
            self.context.frame.clauses.push(definition);
        }
    }
}
