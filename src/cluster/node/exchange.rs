//! Exchanges: shuffling, gathering and broadcasting rows.

use std::rc::Rc;
use std::sync::Arc;

use super::Node;
use crate::cluster::local_graph::LocalGraph;
use crate::cluster::owners::Owners;
use crate::cluster::wire::{PackedRows, PackedTable};
use crate::error::Result;
use crate::exec::{Context, Destination, Partition, Peers, Relation, Shape};
use crate::plan::Plan;
use crate::storage::{Batch, Type};

impl Node<'_> {
    /// This worker's partition of each input of `plan`.
    pub(super) fn parts(&self, context: &mut dyn Context, plan: &Plan) -> Result<Vec<Rc<Partition>>> {
        plan.inputs.iter().map(|input| self.part_of(context.evaluate(input)?, context, input, plan)).collect()
    }

    /// The `rows` of `input` as a partition. One that is loop-invariant for `user` is shared by all passes.
    pub(super) fn part_of(
        &self,
        rows: Relation,
        context: &mut dyn Context,
        input: &Plan,
        user: &Plan,
    ) -> Result<Rc<Partition>> {
        let is_invariant = context.is_invariant(input, user);
        if let Some(part) = self.invariants.borrow().get(input).filter(|_| is_invariant) {
            return Ok(part.clone());
        }
        let part = Partition::new(rows, is_invariant);
        let place = self.place_of(input, 0);
        if place != Destination::Here {
            part.keep_moved(place, context.evaluate_at(input, place)?);
        }
        if let Some(shard) = self.held_matrix(input)? {
            let by_target = Relation::new(Shape::Graph(shard.incoming.transposed()), input.schema.clone());
            part.keep_moved(Destination::OwnerOf(1), by_target);
        }
        if is_invariant {
            self.invariants.borrow_mut().insert(input.clone(), part.clone());
        }
        Ok(part)
    }

    /// The rows that an exchange brings to this worker, from the cache if they came before.
    pub(super) fn fetch(&self, part: &Partition, to: Destination) -> Result<Relation> {
        if let Some(known) = part.moved(to) {
            return Ok(known);
        }
        let rows = match part.moved(Destination::Everywhere).filter(|_| to != Destination::Here) {
            Some(whole) => self.relocated(&whole, Destination::Everywhere, to)?,
            None => self.send(&part.rows, to)?,
        };
        part.keep_moved(to, rows.clone());
        Ok(rows)
    }

    /// The sum over all workers of each count.
    pub(super) fn totals(&self, counts: Vec<usize>) -> Result<Vec<usize>> {
        let mut totals = vec![0usize; counts.len()];
        for counts in self.mesh.all_gather(counts)? {
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total = total.saturating_add(count));
        }
        Ok(totals)
    }

    /// Sends each row to its one destination. Gives the rows that stay, in their old shape if none leaves,
    /// and those that arrive.
    pub(super) fn shuffle(&self, part: &Relation, to: Destination) -> Result<(Relation, Batch)> {
        let (here, schema) = (self.mesh.index, part.schema());
        let mut shares = vec![Batch::empty(schema); self.mesh.nodes];
        let mut kept = part.clone();
        if !self.is_surely_placed(part, to)? {
            let batch = part.batch()?;
            let rows = self.rows_by_node(&batch, to);
            if rows[here].len() < batch.rows {
                shares = rows.iter().map(|rows| batch.take(rows)).collect();
                kept = std::mem::replace(&mut shares[here], Batch::empty(schema)).into();
            }
        }
        Ok((kept, Batch::concat(schema, &self.deliver(shares, schema)?)?))
    }

    /// Sends each worker its share of some rows, and gives what each sent here.
    pub(super) fn deliver(&self, shares: Vec<Batch>, schema: &[Type]) -> Result<Vec<Batch>> {
        let outgoing = shares.into_iter().map(|share| PackedRows::of(&share)).collect();
        self.mesh.all_to_all(outgoing)?.into_iter().map(|share| share.unpack(schema)).collect()
    }

    /// Whether it is plain from the shape alone that no row has to leave.
    pub(super) fn is_surely_placed(&self, part: &Relation, to: Destination) -> Result<bool> {
        Ok(match (part.shape(), to, self.graph) {
            (Shape::Vertices { table, others }, Destination::OwnerOf(0), Some(graph)) => {
                others.rows == 0 && Arc::ptr_eq(&table.ids, graph.ids())
            }
            _ => to == Destination::First && self.mesh.index == 0,
        })
    }

    /// All workers' rows, in their order.
    pub(super) fn broadcast(&self, part: &Relation) -> Result<Relation> {
        Ok(PackedRows::unpack_all(self.mesh.all_gather(PackedRows::of(&part.batch()?))?, part.schema())?
            .into())
    }

    pub(super) fn rows_by_node(&self, batch: &Batch, to: Destination) -> Vec<Vec<u32>> {
        let nodes = self.mesh.nodes;
        if let Destination::OwnerOf(column) = to {
            return Owners { vertices: self.ranges(), declared: &self.declared, nodes }
                .split(&batch.columns[column]);
        }
        let mut rows = vec![Vec::new(); nodes];
        rows[0].extend(0..batch.rows as u32);
        rows
    }

    /// Packs this worker's parts for the client.
    pub(super) fn pack(&self, parts: &[Relation]) -> Result<Vec<PackedTable>> {
        let own_ids = self.graph.filter(|graph| graph.client_has_ids).map(LocalGraph::ids);
        parts.iter().map(|part| PackedTable::of(part, own_ids)).collect()
    }
}
