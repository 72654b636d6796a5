//! Estimating the memory that a set of ids needs, once it has outgrown the budget.

use hyperloglockless::HyperLogLog;

use super::{DIRECT_SPARSITY, Interner};
use crate::storage::Column;

/// Gives a standard error of about half a percent, which the margin covers.
const PRECISION: u8 = 15;
const MARGIN: f64 = 1.03;

/// Counts the rest of an input's ids in constant memory, so that a refusal can name a
/// budget that is enough, and not one that would fail a little later.
pub(in crate::storage::graph) struct Census {
    distinct: HyperLogLog,
    /// As unsigned numbers, so that negative ids are large.
    least_integer: u64,
    greatest_integer: u64,
    /// Over every mention of a name, repeats included.
    name_bytes: u64,
    names: u64,
}

impl Census {
    /// Starts from the ids that are already known.
    pub fn of(interner: &Interner) -> Self {
        let distinct = HyperLogLog::seeded(PRECISION, 0);
        let mut census =
            Self { distinct, least_integer: u64::MAX, greatest_integer: 0, name_bytes: 0, names: 0 };
        if interner.textual {
            interner.hashed.places().for_each(|place| census.add_name(interner.hashed.entry(place).1));
        } else {
            interner.integers().for_each(|(id, _)| census.add_integer(id));
        }
        census
    }

    pub fn add(&mut self, ids: &Column) {
        match ids {
            Column::Int(ids) => ids.iter().for_each(|&id| self.add_integer(id.into())),
            Column::Long(ids) => ids.iter().for_each(|&id| self.add_integer(id)),
            Column::String(ids) => ids.iter().for_each(|id| self.add_name(id)),
            _ => (),
        }
    }

    fn add_integer(&mut self, id: i64) {
        self.distinct.insert(&id);
        self.least_integer = self.least_integer.min(id as u64);
        self.greatest_integer = self.greatest_integer.max(id as u64);
    }

    fn add_name(&mut self, name: &[u8]) {
        self.distinct.insert(name);
        self.name_bytes += name.len() as u64;
        self.names += 1;
    }

    pub fn ids(&self) -> u64 {
        self.distinct.count() as u64
    }

    /// At least what [`Interner::peak_bytes`] would have reached.
    pub fn peak_bytes(&self) -> u64 {
        let ids = (self.distinct.raw_count() * MARGIN) as u64;
        let table = |keys: u64, key_bytes: u64| 8 * (2 * keys).next_power_of_two() + keys * (8 + key_bytes);
        let hashed_integers = |keys: u64| table(keys, 8) + 16 * keys;
        let reach = DIRECT_SPARSITY as u64 * ids;
        // The direct table has four bytes a slot, and grows by quarters.
        let direct = if self.least_integer < reach { 5 * self.greatest_integer.min(reach) } else { 0 };
        let tables = if self.names > 0 {
            2 * table(ids, self.name_bytes.div_ceil(self.names) + 1)
        } else if self.greatest_integer < reach {
            // Dense ids are hashed only until enough of them have shown that they are dense.
            direct + hashed_integers(self.greatest_integer / DIRECT_SPARSITY as u64).saturating_sub(8 * ids)
        } else {
            direct + hashed_integers(ids)
        };
        8 * ids + tables
    }
}
