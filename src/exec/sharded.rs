//! One machine's partition of a relation, and what exchanges have made of it.
#![cfg_attr(not(feature = "cluster"), allow(dead_code))]

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::{Destination, Relation};
use crate::error::Result;

/// All machines ask the same of it in the same order, so they agree on what it keeps.
pub(crate) struct Partition {
    pub rows: Relation,
    /// A loop reads it in every pass, and what has moved once need not move again.
    pub is_invariant: bool,
    moved: RefCell<Vec<(Destination, Relation)>>,
    witness: OnceCell<Rc<Self>>,
    requests: RefCell<Vec<Requests>>,
}

/// The keys in a column that each machine has asked this one for, with the rows at some place.
struct Requests {
    of: (Destination, usize),
    keys: Vec<Relation>,
}

impl Partition {
    pub fn new(rows: Relation, is_invariant: bool) -> Rc<Self> {
        let (moved, witness, requests) = Default::default();
        Rc::new(Self { rows, is_invariant, moved, witness, requests })
    }

    /// The rows that are here after an exchange, if that is known.
    pub fn moved(&self, to: Destination) -> Option<Relation> {
        self.moved.borrow().iter().find(|(place, _)| *place == to).map(|(_, rows)| rows.clone())
    }

    pub fn keep_moved(&self, to: Destination, rows: Relation) {
        self.moved.borrow_mut().push((to, rows));
    }

    pub fn all_moved(&self) -> Vec<(Destination, Relation)> {
        self.moved.borrow().clone()
    }

    pub fn is_replicated(&self) -> bool {
        self.moved(Destination::Everywhere).is_some()
    }

    /// A row from each machine that has any, which is enough to tell whether the relation is empty.
    pub fn witness(self: &Rc<Self>) -> Result<Rc<Self>> {
        if let Some(known) = self.witness.get().or(self.is_replicated().then_some(self)) {
            return Ok(known.clone());
        }
        let rows = self.rows.batch()?;
        let witness = Self::new(rows.slice(0..rows.rows.min(1)).into(), self.is_invariant);
        Ok(self.witness.get_or_init(|| witness).clone())
    }

    /// What `exchange` gave for a column of the rows at this `place` before, or else what it gives now.
    pub fn requests(
        &self,
        place: Destination,
        column: usize,
        exchange: impl FnOnce() -> Result<Vec<Relation>>,
    ) -> Result<Vec<Relation>> {
        if let Some(known) = self.requests.borrow().iter().find(|known| known.of == (place, column)) {
            return Ok(known.keys.clone());
        }
        let keys = exchange()?;
        self.requests.borrow_mut().push(Requests { of: (place, column), keys: keys.clone() });
        Ok(keys)
    }
}
