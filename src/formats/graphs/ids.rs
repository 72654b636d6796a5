//! The ids of formats that quote or declare their vertices, and so mean each exactly as it is spelled.

use crate::formats::text::plain_integer;
use crate::storage::{Column, Strings};

/// Integers if all are plainly spelled ones, and otherwise text.
pub(super) fn typed(ids: Strings) -> Column {
    let integers: Option<_> = ids.iter().map(plain_integer).collect();
    integers.map_or(Column::String(ids), Column::Long)
}
