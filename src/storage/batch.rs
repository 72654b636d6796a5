//! Rows held as columns of equal length.

use std::ops::Range;

use super::{Column, Series, Type, Value};
use crate::error::Result;

/// A bag of rows. It may have rows and no columns.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    pub rows: usize,
    pub columns: Vec<Column>,
}

impl Batch {
    /// As many rows as the columns have, and none if there is no column.
    pub fn new(columns: Vec<Column>) -> Self {
        Self { rows: columns.first().map_or(0, Column::len), columns }
    }

    pub fn empty(types: &[Type]) -> Self {
        Self::new(types.iter().map(Column::empty).collect())
    }

    /// The columns as callers see them, in their logical `types`.
    pub fn to_series(&self, types: &[Type]) -> Vec<Series> {
        self.columns.iter().zip(types).map(|(column, ty)| Series::new(column, ty.clone())).collect()
    }

    /// The physical types.
    pub fn types(&self) -> Vec<Type> {
        self.columns.iter().map(Column::ty).collect()
    }

    pub fn row(&self, row: usize) -> Vec<Value> {
        self.columns.iter().map(|column| column.value(row)).collect()
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self {
            rows: rows.len(),
            columns: self.columns.iter().map(|column| column.slice(rows.clone())).collect(),
        }
    }

    pub fn project(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { rows: self.rows, columns: columns.into_iter().map(|at| self.columns[at].clone()).collect() }
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self { rows: rows.len(), columns: self.columns.iter().map(|column| column.take(rows)).collect() }
    }

    pub fn concat(types: &[Type], parts: &[Self]) -> Result<Self> {
        let column = |(index, ty)| {
            let pieces: Vec<&Column> = parts.iter().map(|part| &part.columns[index]).collect();
            Column::concat(ty, &pieces)
        };
        let columns = types.iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Self { rows: parts.iter().map(|part| part.rows).sum(), columns })
    }
}
