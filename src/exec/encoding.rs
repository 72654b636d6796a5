//! Dictionary encoding for the text of a table that is joined again and again, as in each pass of a loop.
//!
//! What is derived from the table keeps the codes, so no later join hashes or copies a string.

use super::{Relation, Shape};
use crate::error::Result;
use crate::kernel::coded;
use crate::storage::{Column, Dictionary, Type};

/// In a smaller table the texts cost less than the rest of a pass.
const LEAST_ROWS: usize = 256;

/// The same rows, with all columns of plain text encoded by one dictionary.
pub(super) fn with_encoded_text(relation: Relation) -> Result<Relation> {
    let is_text = |column: &Column| matches!(column, Column::String(_));
    let Shape::Rows(batch) = relation.shape() else { return Ok(relation) };
    if batch.rows < LEAST_ROWS || !batch.columns.iter().any(is_text) {
        return Ok(relation);
    }
    relation.cached(Type::String, || {
        let texts: Vec<Column> = batch.columns.iter().filter(|column| is_text(column)).cloned().collect();
        let ((dictionary, codes), mut batch) = (Dictionary::encode(&texts)?, batch.clone());
        for (column, codes) in batch.columns.iter_mut().filter(|column| is_text(column)).zip(codes) {
            *column = coded(codes, &dictionary, Type::String);
        }
        Ok(batch.into())
    })
}
