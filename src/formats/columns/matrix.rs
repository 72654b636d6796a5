//! Telling an adjacency matrix from a list of edges, for which it would otherwise pass.

use super::Preview;
use super::roles::Candidates;
use crate::error::{Error, Result};

/// `columns` are those that hold data.
pub(super) fn refuse(table: &Candidates, columns: &[usize]) -> Result<()> {
    if table.width < 3 || !(is_labelled(table) || is_bare(table, columns)) {
        return Ok(());
    }
    let help = "write a row for each edge; if it has one already, use --columns SRC,DST[,WEIGHT]";
    Err(Error::data("this is an adjacency matrix, not a list of edges").with_help(help))
}

/// Whether the first rows may be those of a square. Few rows of a wide one are seen.
fn may_be_square(rows: usize, columns: usize) -> bool {
    rows == columns || rows > 1 && columns > Preview::ROWS
}

/// Whether the rows are named as the columns are.
fn is_labelled(table: &Candidates) -> bool {
    let Some([_, names @ ..]) = table.header else { return false };
    let labels = &table.preview(0).0;
    may_be_square(labels.len(), names.len()) && labels.iter().zip(names).all(|(row, column)| row == column)
}

/// Whether a square of numbers has no self loops or, if it is too wide for edges, only bits or symmetry.
fn is_bare(table: &Candidates, columns: &[usize]) -> bool {
    let size = table.preview(0).0.len();
    if columns.len() < 3 || !may_be_square(size, columns.len()) {
        return false;
    }
    let entry = |row: usize, column: usize| table.preview(columns[column]).0.get(row)?.parse::<f64>().ok();
    let everywhere =
        |test: &dyn Fn(usize, usize) -> bool| (0..size).all(|row| (0..size).all(|column| test(row, column)));
    let is_bit = |row, column| matches!(entry(row, column), Some(0.0 | 1.0));
    let is_mirrored = |row, column| entry(row, column).is_some_and(|it| Some(it) == entry(column, row));
    (0..size).all(|row| entry(row, row) == Some(0.0))
        || columns.len() > 3 && (everywhere(&is_bit) || everywhere(&is_mirrored))
}
