//! `x[target] = seed ⊕ term(x[source], edge)` on acyclic edges, with each vertex computed once: a sparse triangular solve.
//!
//! The vertices are put in waves, and each pulls from its finished sources. A condition on levels gives the
//! waves for free. Otherwise Kahn's algorithm counts them out.

use super::propagate::Seeds;
use super::{Done, Edges, Kernels, Ran, Vertices};
use crate::attempt::{Attempt, OrDecline, require};
use crate::limits::Limits;
use crate::plan::{EdgeInput, EdgeTerm, Expr, Fold, Function};

#[derive(Clone, Copy)]
pub(crate) struct Solve<'a> {
    /// Its term gives a number, and has only the conditions that read the source's value.
    pub edges: Edges<'a>,
    /// The others, which say what edges the order has to respect.
    pub conditions: &'a [Expr],
    pub fold: &'a Fold,
    /// They have values.
    pub seeds: &'a Seeds,
    pub limits: &'a Limits,
}

/// A comparison of the two ends of an edge, such as `depth[source] + 1 == depth[target]` or `source < target`.
pub(crate) struct LevelCondition<'a> {
    /// Among [`Solve::conditions`].
    pub place: usize,
    /// `Equal`, `Less` or `LessOrEqual`.
    pub function: &'a Function,
    pub source: &'a Expr,
    pub target: &'a Expr,
    pub source_is_left: bool,
    /// Whether the sides are just the ids of the ends.
    pub compares_ids: bool,
}

/// A back end's part in [`Kernels::topological`].
pub(crate) trait TopologicalSteps {
    fn start_sweep<'a>(&'a self, job: Solve<'a>) -> Attempt<Box<dyn Sweep + 'a>>;
}

/// The state of one solve, wherever it lives.
pub(crate) trait Sweep {
    /// Takes the waves from a condition, and tells whether it gives any that suit the back end.
    fn order_by_levels(&mut self, condition: &LevelCondition) -> Attempt<bool>;

    /// Finds the waves by Kahn's algorithm, and tells whether the edges are free of cycles.
    fn order_by_counting(&mut self) -> Attempt<bool>;

    /// Once there are waves, computes the vertices that have a row.
    fn finish(self: Box<Self>) -> Attempt<Vertices>;
}

impl Kernels {
    /// The vertices that have a row. Declines on a cycle, and leaves it to the fallback to word an error.
    pub fn topological(
        &self,
        edges: &Edges,
        fold: &Fold,
        seeds: &Seeds,
        limits: &Limits,
    ) -> Attempt<Ran<Vertices>> {
        let (term, conditions) = &split(edges.term);
        require(
            term.value.as_ref().is_some_and(|value| value.ty().is_number()),
            "its values are not numbers",
        )?;
        let job = Solve { edges: Edges { term, ..*edges }, conditions, fold, seeds, limits };
        let ran = self.try_each(&mut |backend| {
            let mut sweep = backend.start_sweep(job)?;
            for condition in (0..conditions.len()).filter_map(|place| job.level_condition(place)) {
                if sweep.order_by_levels(&condition)? {
                    return Ok(Done { value: Some(sweep.finish()?), method: "by levels" });
                }
            }
            // A cycle is one for every back end, so the next is not tried.
            let value = if sweep.order_by_counting()? { Some(sweep.finish()?) } else { None };
            Ok(Done { value, method: "by counting" })
        })?;
        let solved = ran.value.clone().or_decline("its edges have a cycle")?;
        Ok(ran.giving(solved))
    }
}

/// The term with only the conditions that read the source's value, and the other conditions.
pub(crate) fn split(term: &EdgeTerm) -> (EdgeTerm, Vec<Expr>) {
    let conditions = term.filter.iter().flat_map(|filter| filter.operands_of(&Function::And)).cloned();
    let (late, early): (Vec<_>, _) =
        conditions.partition(|it| !reads_only(term, it, |it| it != EdgeInput::State));
    (EdgeTerm { filter: Expr::all(late), ..term.clone() }, early)
}

fn reads_only(term: &EdgeTerm, expr: &Expr, is_wanted: fn(EdgeInput) -> bool) -> bool {
    expr.variables().into_iter().all(|variable| is_wanted(term.inputs[variable]))
}

impl<'a> Solve<'a> {
    fn level_condition(&self, place: usize) -> Option<LevelCondition<'a>> {
        use {EdgeInput::*, Function::*};
        let Some((function @ (Equal | Less | LessOrEqual), [a, b])) = self.conditions[place].as_call() else {
            return None;
        };
        let term = self.edges.term;
        let are_ends = |source, target| {
            reads_only(term, source, |it| matches!(it, SourceId | Source(_)))
                && reads_only(term, target, |it| matches!(it, TargetId | Target(_)))
        };
        let source_is_left = are_ends(a, b);
        let (source, target) = if source_is_left { (a, b) } else { (b, a) };
        let input = |side: &Expr| side.as_variable().map(|variable| term.inputs[variable]);
        let compares_ids = (input(source), input(target)) == (Some(SourceId), Some(TargetId));
        are_ends(source, target).then_some(LevelCondition {
            place,
            function,
            source,
            target,
            source_is_left,
            compares_ids,
        })
    }
}
