//! Moving rows between workers.

use super::Node;
use crate::cluster::owners::Owners;
use crate::cluster::wire::{Form, PackedRows, PackedTable};
use crate::error::Result;
use crate::exec::{Executor, Relation, Shape};
use crate::plan::Plan;
use crate::storage::Batch;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Destination {
    /// Wherever it is.
    Here,
    /// The owner of its value in this column.
    OwnerOf(usize),
    /// The first worker.
    First,
    Everywhere,
}

impl Node<'_> {
    /// The rows of `input` that are to be here, for `user`.
    pub(super) fn fetch(
        &self,
        executor: &mut Executor,
        input: &Plan,
        to: Destination,
        user: &Plan,
    ) -> Result<Relation> {
        let rows = executor.evaluate(input)?;
        let key = (input.clone(), to);
        if let Some(known) = self.moved.borrow().get(&key) {
            return Ok(known.clone());
        }
        let moved = self.send(&rows, to)?;
        if executor.varies(user) && !executor.varies(input) {
            self.moved.borrow_mut().insert(key, moved.clone());
        }
        Ok(moved)
    }

    pub(super) fn send(&self, part: &Relation, to: Destination) -> Result<Relation> {
        match to {
            Destination::Here => Ok(part.clone()),
            Destination::Everywhere => {
                let packed = self.pack(std::slice::from_ref(part))?.remove(0);
                PackedTable::join(self.mesh.all_gather(packed)?, part.schema(), self.ranges())
            }
            _ => match self.swap(part, to)? {
                (kept, arrived) if arrived.rows == 0 => Ok(kept),
                (kept, arrived) => Ok(Batch::concat(part.schema(), &[kept.batch()?, arrived])?.into()),
            },
        }
    }

    /// The rows that stay, in their old shape if all do, and those that arrive.
    pub(super) fn swap(&self, part: &Relation, to: Destination) -> Result<(Relation, Batch)> {
        let (here, schema) = (self.mesh.index, part.schema());
        let mut shares = vec![Batch::empty(schema); self.mesh.nodes()];
        let mut kept = part.clone();
        if !self.is_surely_placed(part, to)? {
            let batch = part.batch()?;
            let rows = self.rows_by_node(&batch, to);
            if rows[here].len() < batch.rows {
                shares = rows.iter().map(|rows| batch.take(rows)).collect();
                kept = std::mem::replace(&mut shares[here], Batch::empty(schema)).into();
            }
        }
        let ids = self.ranges().map(|ranges| &ranges.ids);
        let arrived =
            self.mesh.all_to_all(shares.iter().map(|share| PackedRows::of(share, ids)).collect())?;
        let arrived = arrived.into_iter().map(|rows| rows.unpack(ids)).collect::<Result<Vec<_>>>()?;
        Ok((kept, Batch::concat(schema, &arrived)?))
    }

    /// Whether it is plain from the shape alone that no row has to leave.
    pub(super) fn is_surely_placed(&self, part: &Relation, to: Destination) -> Result<bool> {
        Ok(match (part.shape(), to, self.ranges()) {
            (Shape::Vertices { table, others }, Destination::OwnerOf(0), Some(ranges)) => {
                others.rows == 0 && ranges.holds(self.mesh.index, table)?
            }
            _ => to == Destination::First && self.mesh.index == 0,
        })
    }

    pub(super) fn rows_by_node(&self, batch: &Batch, to: Destination) -> Vec<Vec<u32>> {
        let nodes = self.mesh.nodes();
        if let Destination::OwnerOf(column) = to {
            return Owners { vertices: self.ranges(), declared: &self.declared, nodes }
                .split(&batch.columns[column]);
        }
        let mut rows = vec![Vec::new(); nodes];
        rows[0].extend(0..batch.rows as u32);
        rows
    }

    /// Packs this worker's parts, in forms that all workers agree on.
    pub(super) fn pack(&self, parts: &[Relation]) -> Result<Vec<PackedTable>> {
        let (ranges, here) = (self.ranges(), self.mesh.index);
        let forms: Vec<Form> =
            parts.iter().map(|part| Form::of(part, ranges, here)).collect::<Result<_>>()?;
        let common = |a: Vec<Form>, b: Vec<Form>| a.into_iter().zip(b).map(|(a, b)| a.common(b)).collect();
        let forms = self.mesh.all_gather(forms)?.into_iter().reduce(common).unwrap_or_default();
        parts.iter().zip(&forms).map(|(part, form)| PackedTable::of(part, form, ranges, here)).collect()
    }
}
