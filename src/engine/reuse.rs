//! Notices a loop that is the caller's own.
//!
//! A matrix costs more to build than one join, so a plan builds none for a single use. But a program
//! that comes back is likely to come again. It is optimized once more, knowing which of its tables
//! have lasted, and what it builds on those stays with them.

use std::any::Any;
use std::sync::{Arc, Weak};

use super::Engine;
use crate::plan::{Op, Plan};

/// What plans knew of the stored tables that they read.
pub(super) struct Reuse {
    /// The tables that they count on to last.
    pub lasting: Vec<Arc<str>>,
    tables: Vec<(Arc<str>, Weak<dyn Any + Send + Sync>)>,
    runs_before: u64,
}

impl Engine {
    pub(super) fn reuse(&self, roots: &[Plan], lasting: Vec<Arc<str>>) -> Reuse {
        let stored = |plan: Plan| match &plan.op {
            Op::Scan { name, .. } => Some((name.clone(), self.stored.get(name)?.identity())),
            _ => None,
        };
        let tables = Plan::post_order(roots).into_iter().filter_map(stored).collect();
        Reuse { lasting, tables, runs_before: self.runs }
    }

    /// The tables of earlier plans that no run since has changed, if there has been one.
    pub(super) fn lasting_tables(&self, earlier: &Reuse) -> Vec<Arc<str>> {
        if earlier.runs_before == self.runs || !self.hardware.keeps_tables() {
            return Vec::new();
        }
        let is_unchanged = |name, then| self.stored.get(name).is_some_and(|now| now.identity().ptr_eq(then));
        earlier
            .tables
            .iter()
            .filter(|(name, then)| is_unchanged(name, then))
            .map(|(name, _)| name.clone())
            .collect()
    }
}
