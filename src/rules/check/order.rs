//! Orders the parts of a body that are not joins: as written, except that whatever binds a
//! variable comes before whatever reads it.

use super::body::Body;
use crate::error::{Error, Result, Span};
use crate::rules::syntax::ast::{Expr, Literal};
use crate::rules::term::Term;
use crate::syntax::{nearest, refuse};

pub(super) enum Task<'a> {
    Literal(&'a Literal),
    /// An atom's column must equal its argument.
    Match(Term, &'a Expr),
    /// An atom's approximate set must contain its argument.
    Member(Term, &'a Expr),
}

impl<'a> Task<'a> {
    /// The targets that it binds and the expressions that it reads. `a = b` has two modes, one for each side.
    fn modes(&self) -> Vec<(&'a [Expr], Vec<&'a Expr>)> {
        match *self {
            Self::Match(_, read) | Self::Member(_, read) => vec![(&[], vec![read])],
            Self::Literal(Literal::Unpacking(targets, packed)) => vec![(targets, vec![packed])],
            Self::Literal(Literal::Assignment(left, right)) => {
                let binding = |(target, value): (&'a Expr, &'a Expr)| {
                    target.as_variable().map(|_| (std::slice::from_ref(target), vec![value]))
                };
                let modes: Vec<_> = [(left, right), (right, left)].into_iter().filter_map(binding).collect();
                if modes.is_empty() { vec![(&[], vec![left, right])] } else { modes }
            }
            Self::Literal(test) => vec![(&[], test.expressions())],
        }
    }

    fn binds(&self, name: &str) -> bool {
        self.modes()
            .iter()
            .any(|(targets, _)| targets.iter().any(|target| target.as_variable() == Some(name)))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Tried,
    Done,
}

impl<'a> Body<'a, '_> {
    pub(super) fn perform_in_order(&mut self, tasks: Vec<Task<'a>>) -> Result<()> {
        let mut progress = vec![Progress::Waiting; tasks.len()];
        while let Some(first) = progress.iter().position(|&it| it != Progress::Done) {
            let before = self.bound.len();
            self.attempt(first, &tasks, &mut progress)?;
            if progress[first] != Progress::Done && self.bound.len() == before {
                let tried = tasks.iter().zip(&progress).filter(|(_, it)| **it == Progress::Tried);
                let blocked =
                    tried.flat_map(|(task, _)| task.modes()).flat_map(|(_, reads)| self.unbound(&reads));
                // A variable that nothing assigns is the cause. Without one, the assignments form a cycle.
                let cause = blocked.min_by_key(|(name, _)| tasks.iter().any(|task| task.binds(name)));
                return Err(cause.map_or_else(
                    || Error::internal("a stuck body"),
                    |(name, mention)| self.not_bound(name, &mention.span),
                ));
            }
            progress.iter_mut().filter(|it| **it == Progress::Tried).for_each(|it| *it = Progress::Waiting);
        }
        Ok(())
    }

    /// Does a task if it can, after those that bind what it lacks.
    fn attempt(&mut self, index: usize, tasks: &[Task<'a>], progress: &mut [Progress]) -> Result<()> {
        progress[index] = Progress::Tried;
        let modes = tasks[index].modes();
        let is_ready = |body: &Self| modes.iter().any(|(_, reads)| body.unbound(reads).is_empty());
        for (name, _) in modes.iter().flat_map(|(_, reads)| self.unbound(reads)).collect::<Vec<_>>() {
            for (other, task) in tasks.iter().enumerate() {
                let is_lacking = progress[other] == Progress::Waiting && !self.bound.contains_key(name);
                if is_lacking && task.binds(name) && !is_ready(self) {
                    self.attempt(other, tasks, progress)?;
                }
            }
        }
        if is_ready(self) {
            progress[index] = Progress::Done;
            self.perform(&tasks[index])?;
        }
        Ok(())
    }

    fn unbound(&self, reads: &[&'a Expr]) -> Vec<(&'a str, &'a Expr)> {
        let variables = reads.iter().flat_map(|read| read.variables());
        variables.filter(|(name, _)| !self.bound.contains_key(name)).collect()
    }

    pub(super) fn not_bound(&self, name: &str, span: &Span) -> Error {
        let help = if self.context.names.counters.contains_key(name) {
            format!("the loop's counter is spelled `${name}`")
        } else {
            nearest(name, self.bound.keys().copied()).unwrap_or_else(|| {
                format!(
                    "bind it in a positive atom or with `{name} = ..`; in a negation, `_` matches anything"
                )
            })
        };
        refuse(span, format!("the variable `{name}` is never given a value"), help)
    }
}
