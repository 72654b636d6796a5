//! Graphs from graphs. Each is built from the tables of the first, so it has the same properties.

mod add;
mod attach;
mod keys;
mod select;

pub(crate) use keys::named_ends;

use super::{Graph, NamedColumns, ReadFiles};
use crate::storage::Series;

impl Graph {
    /// The same graph, which cannot be saved over these files either.
    pub(crate) fn having_read(mut self, files: &ReadFiles) -> Self {
        self.files.add(files);
        self
    }
}

impl NamedColumns {
    /// These rows, in this order, with nulls for each that is missing.
    fn take(&self, rows: &[u32]) -> Self {
        Self { names: self.names.clone(), columns: self.columns.iter().map(|all| all.take(rows)).collect() }
    }

    /// The columns from `first` on.
    fn named(&self, first: usize) -> impl Iterator<Item = (&String, &Series)> {
        self.names.iter().zip(&self.columns).skip(first)
    }

    /// Replaces the column of this name, other than the first `keys`, or else adds one.
    fn set(&mut self, keys: usize, name: &str, values: Series) {
        match self.names.iter().skip(keys).position(|own| own == name) {
            Some(at) => self.columns[keys + at] = values,
            None => self.insert(self.columns.len(), name, values),
        }
    }

    fn insert(&mut self, at: usize, name: &str, values: Series) {
        self.names.insert(at, name.into());
        self.columns.insert(at, values);
    }
}
