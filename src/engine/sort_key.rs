//! The order that a caller asks for.

/// A column to sort by.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SortKey {
    /// The column's name.
    pub column: String,
    /// Whether the greatest comes first.
    pub descending: bool,
}

impl SortKey {
    /// The least first.
    pub fn ascending(column: &str) -> Self {
        Self { column: column.to_owned(), descending: false }
    }

    /// The greatest first.
    pub fn descending(column: &str) -> Self {
        Self { column: column.to_owned(), descending: true }
    }
}
