//! A semi join across workers: each asks the owners of its keys for the rows of a table that have them.

use crate::cluster::node::{Destination, Fragment, Node, Partition};
use crate::error::Result;
use crate::exec::Relation;
use crate::plan::{Op, Plan, Reduction, Select};
use crate::storage::Batch;

#[derive(Clone, Copy)]
pub(super) struct Lookup {
    /// The atom that has the keys, where it is joined, and their column.
    pub atom: usize,
    pub atom_at: Destination,
    pub key: usize,
    /// What brings the table to the owners of its `column`, which is matched with the keys.
    pub table_at: Destination,
    pub column: usize,
}

impl Node<'_> {
    /// The rows of `table` that match a row of `atom` here. A loop-invariant atom sends its keys only once.
    pub(super) fn look_up(&self, table: &Partition, atom: &Partition, lookup: Lookup) -> Result<Relation> {
        let Lookup { atom_at, key, table_at, column, .. } = lookup;
        let requests = atom.requests(atom_at, key, || self.request_keys(&self.fetch(atom, atom_at)?, key))?;
        let rows = self.fetch(table, table_at)?;
        let replies =
            self.deliver(self.replies(&rows, column, requests).collect::<Result<_>>()?, rows.schema())?;
        Ok(Batch::concat(rows.schema(), &replies)?.into())
    }

    /// For each request, the `rows` that have one of its keys in `column`.
    pub(in crate::cluster::node) fn replies(
        &self,
        rows: &Relation,
        column: usize,
        requests: Vec<Relation>,
    ) -> impl Iterator<Item = Result<Batch>> {
        let mut semi_join = Select::identity(rows.schema());
        semi_join.atoms.push(vec![column]);
        let like = Plan::select(semi_join, Vec::new());
        requests.into_iter().map(move |keys| {
            Fragment::new(like.op.clone(), &like, [rows.clone(), keys])
                .run(self.local, &mut Vec::new())?
                .batch()
        })
    }

    /// Sends each distinct value of a column to its owner, and gives those that each worker sent here.
    pub(in crate::cluster::node) fn request_keys(
        &self,
        rows: &Relation,
        column: usize,
    ) -> Result<Vec<Relation>> {
        let values = Relation::from(rows.batch()?.project([column]));
        let like = Plan::new(Op::Union, Vec::new(), values.schema().to_vec());
        let keys = Fragment::new(Op::Reduce(Reduction::distinct(1)), &like, [values]);
        let keys = keys.run(self.local, &mut Vec::new())?.batch()?;
        let shares =
            self.rows_by_node(&keys, Destination::OwnerOf(0)).into_iter().map(|rows| keys.take(&rows));
        Ok(self.deliver(shares.collect(), &like.schema)?.into_iter().map(Relation::from).collect())
    }
}
