//! The layout of a table with a vector for each key.

/// The part that each column of a table plays when it is held as a matrix.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Axes {
    /// The columns that name a row of the matrix.
    pub keys: Vec<usize>,
    /// The column that names a lane, such as a feature or a source vertex.
    pub lane: usize,
    /// The columns of numbers, which differ from cell to cell.
    pub values: Vec<usize>,
}
