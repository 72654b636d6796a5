//! A table with a vector for each key, held as a matrix.

use super::Matrices;
use crate::error::Result;
use crate::storage::{Axes, Batch, Column, positions};

/// Each cell that is present stands for one row of a table: its key, its lane's label and its values.
#[derive(Clone)]
pub(crate) struct Lanes {
    pub axes: Axes,
    /// One for each row of the matrix. They may repeat.
    pub keys: Batch,
    /// Distinct and ascending.
    pub labels: Column,
    /// A matrix for each value column.
    pub matrices: Matrices,
}

impl Lanes {
    pub fn width(&self) -> usize {
        self.labels.len()
    }

    pub fn cells(&self) -> usize {
        self.keys.rows * self.width()
    }

    /// Reads back whatever is only on a device.
    pub fn fetch(&self) -> Result<()> {
        self.matrices.flags().and(self.matrices.columns()).map(drop)
    }

    /// The same table, which needs no mapped file. Only keys and labels are ever taken from one as they are.
    pub fn unmapped(&self) -> Self {
        Self { keys: self.keys.unmapped(), labels: self.labels.unmapped(), ..self.clone() }
    }

    /// The table's rows, key by key.
    pub fn flattened(&self) -> Result<Batch> {
        if let Some(present) = self.matrices.flags()? {
            return self.rows_at(&positions(present, |&is_present| is_present));
        }
        let mut rows = Vec::with_capacity(self.cells());
        (0..self.keys.rows as u32).for_each(|row| rows.extend(std::iter::repeat_n(row, self.width())));
        let lanes = Vec::from_iter(0..self.width() as u32).repeat(self.keys.rows);
        Ok(self.assembled(&rows, &lanes, self.matrices.columns()?))
    }

    /// The table's rows that these cells stand for.
    pub fn rows_at(&self, cells: &[u32]) -> Result<Batch> {
        let width = self.width() as u32;
        let (rows, lanes): (Vec<u32>, Vec<u32>) =
            cells.iter().map(|cell| (cell / width, cell % width)).unzip();
        let values = self.matrices.columns()?.iter().map(|values| values.take(cells)).collect();
        Ok(self.assembled(&rows, &lanes, values))
    }

    fn assembled(&self, rows: &[u32], lanes: &[u32], values: Vec<Column>) -> Batch {
        let Axes { keys, lane, values: places } = &self.axes;
        let mut columns = vec![(lane, self.labels.take(lanes))];
        columns.extend(keys.iter().zip(self.keys.take(rows).columns).chain(places.iter().zip(values)));
        columns.sort_by_key(|&(place, _)| place);
        Batch::new(columns.into_iter().map(|(_, column)| column).collect())
    }
}
