//! Where a propagation starts.

use rayon::prelude::*;

use super::Interval;
use super::choose::SeedValues;
use crate::error::Result;
use crate::kernel::Vertices;
use crate::storage::{Buffer, Codes, Column};

/// Vertices, with values if the term has one: numbers, or codes of the graph's dictionary.
#[derive(Clone)]
pub(crate) enum Seeds {
    /// The vertices are distinct.
    Listed { vertices: Buffer<u32>, values: Option<Column> },
    /// The present vertices, and the first column.
    Table(Vertices),
}

impl Seeds {
    /// The vertices and their values, on the host.
    pub fn rows(&self) -> Result<(Codes, Option<Column>)> {
        match self {
            Self::Listed { vertices, values } => Ok((Codes::Listed(vertices.clone()), values.clone())),
            Self::Table(table) => table.gather().map(|(codes, columns)| (codes, columns.into_iter().next())),
        }
    }

    pub(super) fn is_empty(&self) -> Result<bool> {
        match self {
            Self::Listed { vertices, .. } => Ok(vertices.is_empty()),
            Self::Table(table) => Ok(table.count()? == 0),
        }
    }

    pub(super) fn are_ids(&self) -> Result<bool> {
        let values = match self {
            Self::Listed { values, .. } => values.clone(),
            Self::Table(table) => table.columns.first().map(|values| values.slice(0..0)).transpose()?,
        };
        Ok(matches!(values, Some(Column::Dictionary(_))))
    }

    /// The same seeds with plain values.
    pub(super) fn decoded(self) -> Result<Self> {
        if !self.are_ids()? {
            return Ok(self);
        }
        let (vertices, values) = self.rows()?;
        Ok(Self::Listed { vertices: vertices.listed(), values: values.as_ref().map(Column::decoded) })
    }

    pub(super) fn describe(&self, vertices: usize) -> Result<SeedValues> {
        let values = match self.rows()?.1 {
            None | Some(Column::Dictionary(_)) => {
                return Ok(SeedValues {
                    range: Interval { low: 0.0, high: vertices as f64 },
                    whole: true,
                    shared: None,
                });
            }
            Some(values) => values,
        };
        let range = Interval::of_column(&values);
        let whole = match &values {
            Column::Float(items) => items.par_iter().all(|item| item.fract() == 0.0),
            Column::Double(items) => items.par_iter().all(|item| item.fract() == 0.0),
            _ => true,
        };
        let agree = values.len() == 1 || range.low == range.high && range.is_finite();
        Ok(SeedValues { range, whole, shared: agree.then(|| values.value(0)) })
    }
}
