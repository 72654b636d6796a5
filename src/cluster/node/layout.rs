//! Chooses which inputs of a join to shuffle and which to broadcast, by the values that each layout would
//! send.

use std::rc::Rc;

use super::{Destination, Node, Partition};
use crate::error::Result;
use crate::exec::Relation;
use crate::plan::{Select, Step};

/// The rows that are looked at to tell how many are already with their owner.
const SAMPLE: usize = 64;
/// What a loop moves once is weighed against this many passes of what it moves every time.
const EXPECTED_PASSES: usize = 16;
/// Where the rows of a vertex table mostly are already.
const BY_KEY: Destination = Destination::OwnerOf(0);

/// What becomes of one input of a join.
pub(super) struct Route {
    pub to: Destination,
    /// The number of blocks that it is broadcast in.
    pub blocks: usize,
    /// Its rows on all workers together.
    pub rows: usize,
}

impl Node<'_> {
    pub(super) fn choose_layout(&self, select: &Select, parts: &[Rc<Partition>]) -> Result<Vec<Route>> {
        let layouts = layouts(select, parts.len());
        let cost = |(part, &to): (&Rc<Partition>, &Destination)| {
            let is_free = part.is_replicated() || part.moved(to).is_some();
            let rows = if is_free { 0 } else { self.rows_to_send(&part.rows, to)? };
            Ok(rows * part.rows.schema().len() * if part.is_invariant { 1 } else { EXPECTED_PASSES })
        };
        let sizes = parts.iter().map(|part| part.rows.len());
        let misplaced = parts.iter().map(|part| Ok((!self.is_surely_placed(&part.rows, BY_KEY)?).into()));
        let costs = layouts.iter().map(|layout| parts.iter().zip(layout).map(cost).sum());
        let totals = self.totals(sizes.chain(misplaced).chain(costs).collect::<Result<_>>()?)?;
        let (sizes, rest) = totals.split_at(parts.len());
        let (misplaced, costs) = rest.split_at(parts.len());

        // A block may be as large as what a worker has of the largest input anyway.
        let block = self.small_rows().max(sizes.iter().max().map_or(0, |rows| rows / self.mesh.nodes));
        let route = |(input, &to): (usize, &Destination)| {
            let is_broadcast = to == Destination::Everywhere && parts[input].moved(to).is_none();
            Route {
                to: if to == BY_KEY && misplaced[input] == 0 { Destination::Here } else { to },
                blocks: if is_broadcast { sizes[input].div_ceil(block) } else { 1 },
                rows: sizes[input],
            }
        };
        // A join of one atom and a leading negation cannot be cut further, so that negation must not come in
        // blocks.
        let starts_with_negation =
            select.atoms.len() == 1 && matches!(select.steps.first(), Some(Step::Absent(_)));
        let rank = |&at: &usize| (starts_with_negation && route((1, &layouts[at][1])).blocks > 1, costs[at]);
        let best = (0..layouts.len()).min_by_key(rank).unwrap_or(0);
        Ok(layouts[best].iter().enumerate().map(route).collect())
    }

    fn rows_to_send(&self, part: &Relation, to: Destination) -> Result<usize> {
        if to == Destination::Here || self.is_surely_placed(part, to)? {
            return Ok(0);
        } else if to == Destination::Everywhere {
            return Ok(part.len()? * (self.mesh.nodes - 1));
        }
        let batch = part.batch()?;
        let sample: Vec<u32> = (0..batch.rows as u32).step_by((batch.rows / SAMPLE).max(1)).collect();
        let staying = self.rows_by_node(&batch.take(&sample), to)[self.mesh.index].len();
        Ok(batch.rows * (sample.len() - staying) / sample.len().max(1))
    }
}

/// Either one atom stays and all else is broadcast, or the inputs that have some variable are
/// shuffled by it and the rest are broadcast.
fn layouts(select: &Select, inputs: usize) -> Vec<Vec<Destination>> {
    let everywhere = vec![Destination::Everywhere; inputs];
    if select.atoms.is_empty() {
        return vec![everywhere];
    }
    let stays = |atom: usize| {
        let mut layout = everywhere.clone();
        layout[atom] = Destination::Here;
        layout
    };
    let shuffled = |variable: usize| {
        let column = |terms: Vec<Option<usize>>| terms.iter().position(|&term| term == Some(variable));
        let columns = Vec::from_iter(select.input_variables().map(column));
        let is_shared =
            columns.iter().flatten().count() > 1 && columns[..select.atoms.len()].iter().any(Option::is_some);
        let destination =
            |column: Option<usize>| column.map_or(Destination::Everywhere, Destination::OwnerOf);
        is_shared.then(|| columns.into_iter().map(destination).collect())
    };
    (0..select.atoms.len()).map(stays).chain((0..select.variables.len()).filter_map(shuffled)).collect()
}
