//! A member of a distributed recursion, as its joins read it.
//!
//! A rule with two recursive atoms needs all of a member at the owners of its join key. That copy is kept, and
//! each round adds only the delta to it. It is a journal, so its indexes last too.

use std::rc::Rc;

use crate::error::Result;
use crate::exec::fixpoint::Member;
use crate::exec::{Destination, Partition, Peers, Relation, Shape};
use crate::limits::{Lease, Limits};

pub(super) struct Versions<'a> {
    member: &'a Member<'a>,
    is_read_whole: bool,
    /// What the last round added or improved.
    pub delta: Rc<Partition>,
    /// If it is read whole, the member without that and with it.
    pub before: Rc<Partition>,
    pub whole: Rc<Partition>,
    /// Of all deltas so far, on all machines.
    rows: usize,
    /// Whether the delta has a row on any machine.
    pub has_changed: bool,
    lease: Lease,
    limits: &'a Limits,
}

impl<'a> Versions<'a> {
    pub fn new(member: &'a Member, is_read_whole: bool, limits: &'a Limits) -> Self {
        let [delta, before, whole] = [(); 3].map(|()| placed(member, Relation::empty(member.schema), true));
        let lease = limits.empty_lease();
        Self { member, is_read_whole, delta, before, whole, rows: 0, has_changed: false, lease, limits }
    }

    /// Takes this machine's part of the next delta, which has some `rows` in all.
    pub fn advance(&mut self, delta: Option<Relation>, rows: usize, peers: &dyn Peers) -> Result<()> {
        // The last round may have been the first to move the older version somewhere.
        self.update_copies(peers)?;
        self.delta = placed(self.member, delta.unwrap_or_else(|| Relation::empty(self.member.schema)), false);
        (self.rows, self.has_changed) = (self.rows.saturating_add(rows), rows > 0);
        self.before = self.whole.clone();
        if self.is_read_whole && self.has_changed {
            self.whole = placed(self.member, self.updated(&self.before.rows, &self.delta.rows)?, true);
            self.update_copies(peers)?;
            self.lease.cover(self.whole.all_moved().iter().map(|(_, copy)| copy.own_bytes()).sum())?;
        }
        Ok(())
    }

    /// Gives the newer version each copy that the older has, unless that has grown too large to be everywhere.
    fn update_copies(&self, peers: &dyn Peers) -> Result<()> {
        for (to, older) in self.before.all_moved() {
            let lasts = match to {
                // An improved row goes where the one that it replaces went only if they are sent by a key.
                Destination::OwnerOf(column) => column < self.member.reduction.keys,
                Destination::Everywhere => peers.is_small(self.rows),
                Destination::Here | Destination::First => false,
            };
            if lasts && self.whole.moved(to).is_none() {
                self.whole.keep_moved(to, self.updated(&older, &peers.fetch(&self.delta, to)?)?);
            }
        }
        Ok(())
    }

    fn updated(&self, table: &Relation, delta: &Relation) -> Result<Relation> {
        let (rows, key) = (delta.batch()?, self.member.key());
        if rows.rows == 0 {
            return Ok(table.clone());
        } else if table.len()? == 0 || key == Some(0) {
            return Ok(delta.clone());
        }
        let journal = table.journal()?;
        let replaced = match key {
            Some(keys) => {
                journal.index(&Vec::from_iter(0..keys), self.limits)?.matching(&rows.project(0..keys))?
            }
            None => Vec::new(),
        };
        Ok(Relation::new(Shape::Journal(journal.changed(&replaced, &rows)?), self.member.schema.to_vec()))
    }
}

/// Some of a member's `rows`, which are with the machines that have their groups.
fn placed(member: &Member, rows: Relation, is_invariant: bool) -> Rc<Partition> {
    let part = Partition::new(rows.clone(), is_invariant);
    part.keep_moved(Destination::of_groups(member.reduction), rows);
    part
}
