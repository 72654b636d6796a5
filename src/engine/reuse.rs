//! Notices a loop that is the caller's own.
//!
//! A matrix costs more to build than one join, so a plan builds none for a single use. But a program
//! that counts passes will come again, and one that has come back is likely to. Each is optimized
//! knowing which of its tables are loop-invariant, and what it builds on those stays with them.

use std::any::Any;
use std::collections::HashSet;
use std::sync::{Arc, Weak};

use super::Engine;
use super::compile::Plans;
use crate::plan::{Op, Plan};
use crate::rules;

/// Tells later whether a stored table still has the same rows, without keeping them alive.
pub(super) type TableVersion = (Arc<str>, Weak<dyn Any + Send + Sync>);

impl Engine {
    /// The stored tables that a program only reads, if it makes one pass from another and has a
    /// parameter to count them by. Such a program will come again.
    pub(super) fn tables_read_by_a_pass(&self, program: &rules::Compiled) -> Vec<Arc<str>> {
        let nodes =
            Plan::post_order(&Vec::from_iter(program.tables.iter().filter_map(|kept| kept.rows.clone())));
        let has = |wanted: fn(&Op) -> bool| nodes.iter().any(|node| wanted(&node.op));
        let is_a_pass = has(|op| *op == Op::ReadPass)
            && has(|op| *op == Op::WritePass)
            && !has(|op| matches!(op, Op::Loop { .. }))
            && !program.parameters.names().is_empty();
        if !is_a_pass || !self.hardware.keeps_tables() {
            return Vec::new();
        }
        let written: HashSet<_> = program.tables.iter().map(|kept| &kept.table.name).collect();
        self.scanned_tables(&nodes)
            .map(|(name, _)| name)
            .filter(|&name| !written.contains(name))
            .cloned()
            .collect()
    }

    /// The tables of earlier plans that no run since has changed, if there has been one.
    pub(super) fn unchanged_tables(&self, earlier: &Plans) -> Vec<Arc<str>> {
        if earlier.runs_before == self.runs || !self.hardware.keeps_tables() {
            return Vec::new();
        }
        let is_unchanged = |(name, then): &&TableVersion| {
            self.stored.get(name).is_some_and(|now| now.rows.identity().ptr_eq(then))
        };
        earlier.scanned.iter().filter(is_unchanged).map(|(name, _)| name.clone()).collect()
    }
}
