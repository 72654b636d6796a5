//! Recursion over pairs: transitive closure, same generation, points-to analysis.
//!
//! Each relation is a Boolean matrix whose rows are sets, so a join is a union of rows. A plain
//! closure is solved in one pass over strong components, and anything else in semi-naive rounds.

mod reach;
mod system;

use std::sync::Arc;

pub(crate) use self::reach::Reach;
pub(crate) use self::system::{Equation, System, Term};
use super::{Backend, Done, Kernels, Offer, Ran};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::plan::{Closure, Link};
use crate::storage::{Batch, Coded, Codes, Column, Graph, Side};

/// A back end's part in [`Kernels::closure`]. One that cannot grow sets keeps the defaults.
pub(crate) trait ClosureSteps {
    fn reach(&self, _reach: &Reach, _limits: &Limits) -> Offer<Pairs> {
        Ok(None)
    }

    /// Every relation starts empty.
    fn start_closure<'a>(&'a self, _system: &'a System, _limits: &'a Limits) -> Offer<Box<dyn Rounds + 'a>> {
        Ok(None)
    }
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
            Column::Coded(Coded {
                codes: Codes::Listed(codes.into()),
                dictionary: ids.clone(),
                ty: ids.ids().ty(),
            })
        };
        self.dispatch(|backend| {
            let (relations, method) = match Reach::recognize(closure, given) {
                Some(reach) => {
                    (backend.reach(&reach, limits)?.map(|pairs| vec![reach.oriented(pairs)]), "components")
                }
                None => (solve(backend, &System::new(closure, given), limits)?, "rounds"),
            };
            let batch = |pairs: Pairs| Batch::new(pairs.map(coded).into());
            Ok(relations.map(|relations| Done { value: relations.into_iter().map(batch).collect(), method }))
        })
    }
}

fn solve(backend: &dyn Backend, system: &System, limits: &Limits) -> Offer<Vec<Pairs>> {
    let Some(mut rounds) = backend.start_closure(system, limits)? else { return Ok(None) };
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

/// The side whose rows are those of a given matrix, read as the link reads it.
fn side_of(graph: &Graph, link: Link) -> Arc<Side> {
    if link.transposed { graph.incoming.clone() } else { graph.outgoing.clone() }
}

fn reversed(link: Link) -> Link {
    Link { transposed: !link.transposed, ..link }
}
