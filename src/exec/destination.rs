//! Where an exchange between a cluster's machines sends each row.

use crate::plan::Reduction;

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub(crate) enum Destination {
    /// No exchange: each row is on some one machine.
    Here,
    /// A shuffle by this column.
    OwnerOf(usize),
    /// A gather to the first worker.
    First,
    /// A broadcast.
    Everywhere,
}

impl Destination {
    /// The exchange that brings the rows of each group together, always on the same machine.
    pub fn of_groups(reduction: &Reduction) -> Self {
        if reduction.keys == 0 { Self::First } else { Self::OwnerOf(0) }
    }
}
