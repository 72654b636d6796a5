//! Steps through a column of vertices.

use super::Cpu;
use crate::attempt::{Attempt, OrDecline};
use crate::kernel::Vertices;
use crate::kernel::pointers::{NO_POINTERS, PointerSteps};

impl PointerSteps for Cpu {
    fn vertex_lookup(&self, table: &Vertices, pointers: &Vertices, column: usize) -> Attempt<Vertices> {
        table.through(pointers, column)?.or_decline(NO_POINTERS)
    }
}
