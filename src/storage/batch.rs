//! Rows held as columns of equal length.

use std::ops::Range;

use super::{BatchBuilder, Column, Series, Type, Value};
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

    /// The parts in order. If only one has rows, nothing is copied.
    pub fn concat(types: &[Type], parts: &[Self]) -> Result<Self> {
        let mut filled = parts.iter().filter(|part| part.rows > 0);
        if let (Some(only), None) = (filled.next(), filled.next()) {
            return Ok(only.project(0..types.len()));
        }
        let mut joined = BatchBuilder::new(types);
        joined.append(parts, 1.0)?;
        Ok(joined.finish())
    }
}
