//! A batch of partial matches.

use super::stage::Lookup;
use crate::error::Result;
use crate::kernel::eval;
use crate::plan::Expr;
use crate::storage::{Column, Type};

/// A column for each variable. Those that are unbound, or no longer needed, have no rows.
pub(super) struct Frame {
    pub rows: usize,
    pub variables: Vec<Column>,
}

impl Frame {
    pub fn unbound(variables: usize, rows: usize) -> Self {
        thread_local!(static UNBOUND: Column = Column::empty(&Type::Bool));
        Self { rows, variables: vec![UNBOUND.with(Column::clone); variables] }
    }

    pub fn evaluate(&self, expr: &Expr) -> Result<Column> {
        eval::evaluate(expr, &self.variables, self.rows)
    }

    pub fn probes<'a>(&'a self, lookup: &'a Lookup) -> impl Iterator<Item = &'a Column> {
        lookup.probes.iter().map(|&variable| &self.variables[variable])
    }

    /// A frame of `rows` rows, with those of the `live` variables that are bound.
    pub fn carried(
        &self,
        live: &[usize],
        rows: usize,
        carry: impl Fn(&Column) -> Result<Column>,
    ) -> Result<Self> {
        let mut frame = Self::unbound(self.variables.len(), rows);
        for &variable in live.iter().filter(|&&variable| self.variables[variable].len() > 0) {
            frame.variables[variable] = carry(&self.variables[variable])?;
        }
        Ok(frame)
    }

    /// Given rows that ascend without repeats.
    pub fn take(&self, live: &[usize], rows: &[u32]) -> Result<Self> {
        let is_all = rows.len() == self.rows;
        self.carried(live, rows.len(), |column| Ok(if is_all { column.clone() } else { column.take(rows) }))
    }
}
