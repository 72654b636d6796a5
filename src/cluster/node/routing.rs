//! Exchanges for work that addresses the workers itself, and the room that a worker has for copies.

use super::join::Repeats;
use super::{Destination, Fragment, Node, Partition};
use crate::cluster::wire::{PackedRows, malformed};
use crate::error::Result;
use crate::exec::{Peers, Relation, Routing, Shape};
use crate::free_memory::free_memory;
use crate::limits::batch_bytes;
use crate::plan::{Op, Plan, Reduction, Select};
use crate::storage::{Batch, Column, Dictionary, Type};

/// A table that arrives is held as messages, as rows, and as the matrix or the index made from those.
const COPIES_ON_ARRIVAL: u64 = 3;
/// For text or a list whose length is not at hand.
const BYTES_PER_TEXT: usize = 32;

impl Routing for Node<'_> {
    fn place(&self) -> usize {
        self.mesh.index
    }

    fn owners(&self, values: &Column) -> Vec<Vec<u32>> {
        self.rows_by_node(&Batch::new(vec![values.clone()]), Destination::OwnerOf(0))
    }

    fn all_to_all(&self, mut outgoing: Vec<Vec<Batch>>) -> Result<Vec<Vec<Batch>>> {
        let own = std::mem::take(&mut outgoing[self.mesh.index]);
        let pack = |message: Vec<Batch>| Vec::from_iter(message.iter().map(PackedRows::of));
        let incoming = self.mesh.all_to_all(outgoing.into_iter().map(pack).collect())?;
        let unpack = |(sender, message): (usize, Vec<PackedRows>)| match message.len() {
            _ if sender == self.mesh.index => Ok(own.clone()),
            tables if tables != own.len() => Err(malformed()),
            _ => message.into_iter().zip(&own).map(|(it, like)| it.unpack(&like.types())).collect(),
        };
        incoming.into_iter().enumerate().map(unpack).collect()
    }

    fn may_hold(&self, parts: &[&Relation]) -> Result<bool> {
        let bytes = parts.iter().map(|part| bytes_to_send(part)).sum::<Result<u64>>()?;
        let (bytes, rooms): (Vec<u64>, Vec<u64>) =
            self.mesh.all_gather((bytes, self.room()))?.into_iter().unzip();
        let bytes = bytes.into_iter().fold(0, u64::saturating_add);
        Ok(rooms.into_iter().all(|room| bytes <= room))
    }

    fn deal(&self, parts: &[(&Relation, usize)]) -> Result<Vec<Relation>> {
        let Some(ty) = parts.first().map(|&(part, column)| part.schema()[column].clone()) else {
            return Ok(Vec::new());
        };
        if !ty.is_integer() && ty != Type::String {
            return parts
                .iter()
                .map(|&(part, column)| self.send(part, Destination::OwnerOf(column)))
                .collect();
        }
        let tables = parts.iter().map(|(part, _)| part.batch()).collect::<Result<Vec<_>>>()?;
        let sources = Vec::from_iter(tables.iter().zip(parts).map(|(rows, &(_, at))| rows.project([at])));
        let like = Plan::new(Op::Union, Vec::new(), vec![ty]);
        let own = Fragment::new(Op::Union, &like, sources.iter().cloned().map(Relation::from));
        let own = Fragment::new(Op::Reduce(Reduction::distinct(1)), &like, [own])
            .run(self.local, &mut Vec::new())?;
        let all = self.send(&own, Destination::Everywhere)?.batch()?;
        let (ids, _) = Dictionary::encode(&[all.columns[0].decoded()])?;

        let mut outgoing = vec![Vec::new(); self.mesh.nodes];
        for (rows, sources) in tables.iter().zip(&sources) {
            let mut shares = vec![Vec::new(); self.mesh.nodes];
            for (row, &code) in (0..).zip(&*ids.find(&sources.columns[0])) {
                let rank = ids.ranks().get(code as usize).ok_or_else(malformed)?;
                shares[*rank as usize % self.mesh.nodes].push(row);
            }
            outgoing.iter_mut().zip(shares).for_each(|(message, share)| message.push(rows.take(&share)));
        }
        let incoming = self.all_to_all(outgoing)?;
        let table = |(at, (part, _)): (usize, &(&Relation, usize))| {
            let shares = Vec::from_iter(incoming.iter().map(|message| message[at].clone()));
            Batch::concat(part.schema(), &shares).map(Relation::from)
        };
        parts.iter().enumerate().map(table).collect()
    }

    fn matches(&self, select: &Select, parts: Vec<Relation>) -> Result<Relation> {
        let parts = Vec::from_iter(parts.into_iter().map(|part| Partition::new(part, false)));
        self.collect(&Plan::select(select.clone(), Vec::new()), select, &parts, Repeats::Counted)
    }
}

impl Node<'_> {
    /// The bytes of other workers' rows that this one may take in for an operator. With no budget it cannot
    /// tell whether the workers share a machine, and so counts on its share of what is free.
    pub(super) fn room(&self) -> u64 {
        let free = || free_memory() / self.mesh.nodes as u64;
        *self.copies.room.get_or_init(|| self.local.memory.unwrap_or_else(free) / COPIES_ON_ARRIVAL)
    }
}

/// An estimate, which builds no rows.
pub(super) fn bytes_to_send(part: &Relation) -> Result<u64> {
    let width =
        |ty: &Type| if ty.is_number() || *ty == Type::Bool { size_of::<u64>() } else { BYTES_PER_TEXT };
    let held = if let Shape::Rows(rows) = part.shape() { batch_bytes(rows) } else { 0 };
    Ok(held.max(part.len()? * part.schema().iter().map(width).sum::<usize>()) as u64)
}
