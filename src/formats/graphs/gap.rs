//! The GAP suite's edge lists: bare rows of 32-bit integers, two in `.el` and three in `.wel`.

use super::Listing;
use crate::error::{Error, Result};
use crate::formats::text::TextWriter;
use crate::storage::{Column, Type};

/// The format cannot say that a graph is undirected, so the `listing` has each such edge both ways.
pub(super) fn write(listing: &Listing, mut writer: TextWriter, weighted: bool) -> Result<()> {
    let refuse = |message: &str, help: &str| Err(Error::data(message).with_help(help));
    if !listing.ids_lie_in(0..i32::MAX.into()) {
        return refuse(
            "this format's ids are integers from 0 to 2^31 - 2",
            "write .mtx, which renumbers them, or .tsv",
        );
    }
    if listing.weighted && !weighted {
        return refuse("an .el file has no weights", "write .wel");
    }
    if !listing.graph.matrix().holds_weights_as(&Type::Int)? {
        return refuse("a .wel file's weights are integers of 32 bits", "write .mtx or .tsv");
    }
    listing.note_isolated()?;
    writer.rows(listing.parts(), |part| {
        let mut rows = listing.with_ids(part);
        rows.columns.extend((weighted && !listing.weighted).then(|| Column::repeat(&1.into(), rows.rows)));
        rows
    })
}
