//! Signs that a table's first two columns are not the ends of edges.

use super::roles::Candidates;
use super::{Preview, names};
use crate::error::{Error, Result};
use crate::formats::text::{NumberStyle, whole_id};
use crate::message::message;

/// Refuses the first three `columns` if the ends seem to be another two of them.
pub(super) fn refuse_shifted_ends(table: &Candidates, columns: [usize; 3]) -> Result<()> {
    const FEWEST_ROWS: usize = 4;
    if names::is_weight(table.name(columns[2])) {
        return Ok(());
    }
    let [first, second, third] = columns.map(|at| table.preview(at));
    let (as_placed, shifted) = (first.overlap(second), second.overlap(third));
    let others_match =
        first.0.len() >= FEWEST_ROWS && shifted >= 0.5 && shifted > 2.0 * as_placed && second.0 != third.0;
    let is_row_id =
        table.header.is_some() && names::may_number_rows(table.name(columns[0])) && first.is_distinct();
    let is_serial = first.counts_rows() || table.header.is_some() && first.is_distinct();
    let has_names_last = third.all(|value| !NumberStyle::any_reads(value.as_bytes())) && !third.is_dates();
    let (doubt, ends) =
        if is_serial && others_match || is_row_id && (first.counts_rows() || shifted > as_placed) {
            ("the first column seems to number the rows", [1, 2])
        } else if first.is_dates() && !second.is_dates() || first.may_be_times() && shifted > as_placed {
            ("the first column seems to hold times", [1, 2])
        } else if first.has_fractions() && !second.has_fractions() && !third.has_fractions() {
            ("the first column seems to hold weights", [1, 2])
        } else if has_names_last && shifted > as_placed {
            ("the second and third columns have the same names", [1, 2])
        } else if has_names_last && first.overlap(third) > as_placed {
            ("the first and third columns have the same names", [0, 2])
        } else {
            return Ok(());
        };
    let [source, target] = ends.map(|end| table.selector(columns[end]));
    Err(Error::data(format!("cannot tell the source and target: {doubt}")).with_help(message!(
        "name them and any weight with {}, as in {}",
        Columns,
        Columns = format!("{source},{target}")
    )))
}

/// An adjacency matrix would pass for edges. `columns` are those that hold data.
pub(super) fn refuse_matrix(table: &Candidates, columns: &[usize]) -> Result<()> {
    let what = match table.width {
        ..3 => return Ok(()),
        _ if is_labelled(table) || is_bare(table, columns) => "an adjacency matrix",
        _ if is_transposed(table) => "a row of sources and a row of targets",
        _ => return Ok(()),
    };
    let help = message!("write a row for each edge; if it has one already, use {}", Columns = "SRC,DST");
    Err(Error::data(format!("this is {what}, not a list of edges")).with_help(help))
}

/// Whether there are just two long rows of integers, as in PyTorch Geometric's `edge_index`.
fn is_transposed(table: &Candidates) -> bool {
    const FEWEST_EDGES: usize = 6;
    let is_pair =
        |at| table.preview(at).0.len() == 2 && table.preview(at).all(|id| whole_id(id.as_bytes()).is_some());
    table.header.is_none() && table.width >= FEWEST_EDGES && (0..table.width).all(is_pair)
}

/// Whether the sample may be of a square matrix. Of a wide one, it has only the first rows.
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
