//! Declared tables.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::storage::Type;

/// A table's declaration, and what is known of its rows.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub name: Arc<str>,
    pub multiset: bool,
    /// The column to show rows in order of, and whether it descends.
    pub sort_by: Option<(usize, bool)>,
}

/// A place that rows come from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Input {
    Graph,
    Loaded(Arc<str>),
}

impl Table {
    pub fn names(&self) -> Vec<String> {
        Vec::new()
    }

    /// The column types that users see.
    pub fn types(&self) -> Vec<Type> {
        Vec::new()
    }

    /// The rows of a table in the catalog, as they are stored.
    pub fn stored_rows(&self, _graph: Option<&crate::storage::Graph>) -> Result<Plan> {
        Err(Error::internal(&self.name))
    }

    /// Stored rows in the columns that users see.
    pub fn present(&self, stored: &Plan) -> Plan {
        stored.clone()
    }
}
