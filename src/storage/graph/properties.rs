//! What a graph knows of its edges and vertices beyond their ends, weights and ids.

use std::sync::Arc;

use super::EdgeTable;
use crate::error::Result;
use crate::storage::{Column, Deferred, Series, Type};

/// A named column, with a value for each row of an [`EdgeTable`] or for each vertex.
#[derive(Clone)]
pub(crate) struct Property {
    pub name: Arc<str>,
    /// Optional only if some row had no value.
    pub ty: Type,
    pub values: Deferred<Column>,
}

#[derive(Clone, Default)]
pub(crate) struct Properties {
    /// There is none if the matrix says all that the input did.
    pub edges: Option<Arc<EdgeTable>>,
    /// In the stored order of the vertices.
    pub vertices: Arc<[Property]>,
    /// What the input called the weight.
    pub weight_name: Option<Arc<str>>,
    /// For messages, the names of those that the reader was told to leave out: of edges, and of vertices.
    pub skipped: [Arc<[String]>; 2],
}

impl Property {
    pub fn new(name: impl Into<Arc<str>>, values: Series) -> Self {
        Self { name: name.into(), ty: values.ty(), values: Deferred::ready(values.0) }
    }

    pub fn series(&self) -> Result<Series> {
        Ok(Series::stored(self.values.get()?.clone(), self.ty.clone()))
    }
}

impl Properties {
    /// Those of the edges, less the weight.
    pub fn of_edges(&self) -> impl Iterator<Item = &Property> {
        self.edges.iter().flat_map(|table| table.others())
    }
}
