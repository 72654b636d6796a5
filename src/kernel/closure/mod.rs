//! Recursion over pairs: transitive closure, same generation, points-to analysis.
//!
//! Each relation is a Boolean matrix whose rows are sets, so a join is a union of rows. A plain
//! closure is solved in one pass over strong components, and anything else in semi-naive rounds.

mod islands;
mod reach;
mod system;

use std::sync::Arc;

pub(crate) use self::islands::Islands;
pub(crate) use self::reach::Reach;
pub(crate) use self::system::{Equation, System, Term};
use super::{Backend, Done, Kernels, Offer, Ran};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::plan::{Closure, Link, Matrix};
use crate::storage::{Batch, Coded, Codes, Column, Csr, Graph, Side};

/// A back end's part in [`Kernels::closure`]. One that cannot grow sets keeps the defaults.
pub(crate) trait ClosureSteps {
    fn reach(&self, _reach: &Reach, _matrices: &Matrices, _limits: &Limits) -> Offer<Pairs> {
        Ok(None)
    }

    /// Every relation starts empty.
    fn start_closure<'a>(
        &'a self,
        _system: &'a System,
        _matrices: &'a Matrices,
        _limits: &'a Limits,
    ) -> Offer<Box<dyn Rounds + 'a>> {
        Ok(None)
    }

    /// At least one group. Declining has all the vertices solved together.
    fn islands(&self, _matrices: &Matrices, _limits: &Limits) -> Offer<Islands> {
        Ok(None)
    }
}

/// What a [`Reach`] or a [`System`] is solved for.
pub(crate) struct Matrices {
    pub vertices: usize,
    /// They name these by position.
    pub given: Vec<Csr>,
}

/// A system being solved.
pub(crate) trait Rounds {
    /// Gives a relation the pairs that follow from what its operands have gained since its last
    /// step, and tells whether there were any. Each relation must step once between two steps of
    /// any other, as only the latest gain of each is kept.
    fn step(&mut self, relation: usize) -> Result<bool>;

    /// The pairs of a relation that keeps them.
    fn pairs(&self, relation: usize) -> Result<Pairs>;
}

/// A column of sources and one of targets, with no pair twice.
pub(crate) type Pairs = [Vec<u32>; 2];

impl Kernels {
    /// Two coded columns for each relation. The given matrices share one dictionary.
    pub fn closure(&self, closure: &Closure, given: &[Graph], limits: &Limits) -> Result<Ran<Vec<Batch>>> {
        let ids = &given.first().ok_or_else(|| Error::internal("a closure has no seed"))?.ids;
        let coded = |codes: Vec<u32>| {
            Column::Coded(Coded { codes: Codes::Listed(codes.into()), dictionary: ids.clone(), ty: ids.ty() })
        };
        let mut sides = Sides { given, used: Vec::new() };
        let (plan, method) = match Reach::recognize(closure, &mut sides) {
            Some(reach) => (Method::Components(reach), "components"),
            None => (Method::Rounds(System::new(closure, &mut sides)), "rounds"),
        };
        let given = sides.used.iter().map(|side| side.csr.get().cloned()).collect::<Result<_>>()?;
        let whole = Matrices { vertices: ids.len(), given };
        self.dispatch(|backend| {
            let solve = |matrices: &Matrices| match &plan {
                Method::Components(reach) => {
                    Ok(backend.reach(reach, matrices, limits)?.map(|pairs| vec![reach.oriented(pairs)]))
                }
                Method::Rounds(system) => solve(backend, system, matrices, limits),
            };
            let islands =
                if sides.has_few_seeds(closure) { None } else { backend.islands(&whole, limits)? };
            let relations = match islands {
                Some(islands) => islands.solve(&whole, limits, &solve)?,
                None => solve(&whole)?,
            };
            let batch = |pairs: Pairs| Batch::new(pairs.map(coded).into());
            Ok(relations.map(|relations| Done { value: relations.into_iter().map(batch).collect(), method }))
        })
    }
}

enum Method {
    Components(Reach),
    Rounds(System),
}

fn solve(backend: &dyn Backend, system: &System, matrices: &Matrices, limits: &Limits) -> Offer<Vec<Pairs>> {
    let Some(mut rounds) = backend.start_closure(system, matrices, limits)? else { return Ok(None) };
    let mut idle_steps = 0;
    for &relation in system.order.iter().cycle() {
        limits.check()?;
        idle_steps = if rounds.step(relation)? { 0 } else { idle_steps + 1 };
        if idle_steps == system.order.len() {
            break;
        }
    }
    (0..system.results).map(|relation| rounds.pairs(relation)).collect::<Result<_>>().map(Some)
}

/// The sides of the given matrices that a method reads. No other transpose is ever built.
struct Sides<'a> {
    given: &'a [Graph],
    used: Vec<Arc<Side>>,
}

impl Sides<'_> {
    /// The position among the [`Matrices`] of a given matrix, or of its transpose.
    fn number(&mut self, matrix: usize, transposed: bool) -> usize {
        let side = if transposed { &self.given[matrix].incoming } else { &self.given[matrix].outgoing };
        side.number_among(&mut self.used)
    }

    /// Whether searching from the seeds should cost less than any pass over all the edges.
    fn has_few_seeds(&self, closure: &Closure) -> bool {
        const FEW: u64 = 16;
        let seeds = closure.relations.iter().flatten().map(|chain| match chain.links[..] {
            [Link { matrix: Matrix::Given(matrix), .. }] => self.given[matrix].facts.entries,
            _ => 0,
        });
        seeds.sum::<u64>() <= FEW
    }
}
