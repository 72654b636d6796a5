//! The exchanges of a cluster for work that addresses the machines itself.

use super::Relation;
use crate::error::Result;
use crate::plan::Select;
use crate::storage::{Batch, Column};

/// All machines make the same calls in the same order.
pub(crate) trait Routing {
    /// This machine's place among them.
    fn place(&self) -> usize;

    /// For each machine, the rows whose value it owns. This alone sends nothing.
    fn owners(&self, values: &Column) -> Vec<Vec<u32>>;

    /// Sends `outgoing[i]` to machine `i`, and gives what each sent here. All messages have the same schemas.
    fn all_to_all(&self, outgoing: Vec<Vec<Batch>>) -> Result<Vec<Vec<Batch>>>;

    /// Whether every machine has room for the whole of the tables that these are parts of.
    fn may_hold(&self, parts: &[&Relation]) -> Result<bool>;

    /// Shuffles each table by a column of sources, so that all machines get equally many of those.
    /// The sources must be few enough for each machine to list.
    fn deal(&self, parts: &[(&Relation, usize)]) -> Result<Vec<Relation>>;

    /// This machine's part of a join, with a row for each match.
    fn matches(&self, select: &Select, parts: Vec<Relation>) -> Result<Relation>;
}
