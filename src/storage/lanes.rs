//! A table with a vector for each key, held as a matrix.

use super::{Batch, Buffer, Column, positions};

/// The part that each column of a table plays in [`Lanes`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Axes {
    /// The columns that name a row of the matrix.
    pub keys: Vec<usize>,
    /// The column that names a lane, such as a feature or a source vertex.
    pub lane: usize,
    /// The columns of numbers, which differ from cell to cell.
    pub values: Vec<usize>,
}

/// Each cell that is present stands for one row of a table: its key, its lane's label and its values.
#[derive(Clone)]
pub(crate) struct Lanes {
    pub axes: Axes,
    /// One for each row of the matrix. They may repeat.
    pub keys: Batch,
    /// Distinct and ascending.
    pub labels: Column,
    /// A row-major matrix for each value column. A cell that is absent holds zero.
    pub values: Vec<Column>,
    /// `None` if every cell is.
    pub present: Option<Buffer<bool>>,
    /// The number of cells that are present.
    pub len: usize,
}

impl Lanes {
    pub fn new(
        axes: Axes,
        keys: Batch,
        labels: Column,
        values: Vec<Column>,
        present: Option<Buffer<bool>>,
    ) -> Self {
        // A byte has room for this many, so the count is taken on whole vectors.
        let count = |flags: &[bool]| usize::from(flags.iter().map(|&flag| u8::from(flag)).sum::<u8>());
        let cells = keys.rows * labels.len();
        let len = present.as_ref().map_or(cells, |present| present.chunks(128).map(count).sum());
        Self { axes, keys, labels, values, present: present.filter(|_| len < cells), len }
    }

    pub fn width(&self) -> usize {
        self.labels.len()
    }

    pub fn cells(&self) -> usize {
        self.keys.rows * self.width()
    }

    /// The table's rows, key by key.
    pub fn flattened(&self) -> Batch {
        if let Some(present) = &self.present {
            return self.rows_at(&positions(&present[..], |&is_present| is_present));
        }
        let mut rows = Vec::with_capacity(self.cells());
        (0..self.keys.rows as u32).for_each(|row| rows.extend(std::iter::repeat_n(row, self.width())));
        let lanes = Vec::from_iter(0..self.width() as u32).repeat(self.keys.rows);
        self.assembled(&rows, &lanes, self.values.clone())
    }

    /// The table's rows that these cells stand for.
    pub fn rows_at(&self, cells: &[u32]) -> Batch {
        let width = self.width() as u32;
        let (rows, lanes): (Vec<u32>, Vec<u32>) =
            cells.iter().map(|cell| (cell / width, cell % width)).unzip();
        self.assembled(&rows, &lanes, self.values.iter().map(|values| values.take(cells)).collect())
    }

    fn assembled(&self, rows: &[u32], lanes: &[u32], values: Vec<Column>) -> Batch {
        let Axes { keys, lane, values: places } = &self.axes;
        let mut columns = vec![(lane, self.labels.take(lanes))];
        columns.extend(keys.iter().zip(self.keys.take(rows).columns).chain(places.iter().zip(values)));
        columns.sort_by_key(|&(place, _)| place);
        Batch::new(columns.into_iter().map(|(_, column)| column).collect())
    }
}
