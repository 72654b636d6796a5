//! How a product is cut into bands of rows, and a heavy band into tasks.

use std::ops::Range;

use crate::cpu::parts;
use crate::storage::Segments;
use crate::storage::graph::Tiles;

/// What a product reads of the matrix.
#[derive(Clone, Copy)]
pub(super) enum Layout<'a> {
    /// Only the row lengths, so every row costs the same.
    Offsets(&'a Segments),
    Rows(&'a Segments),
    Tiles(&'a Tiles),
}

impl Layout<'_> {
    pub fn bands(self) -> Vec<Range<usize>> {
        match self {
            Self::Offsets(offsets) => parts::even(offsets.len()),
            Self::Rows(offsets) => parts::balanced(offsets.len(), &[offsets]),
            Self::Tiles(tiles) => tiles.bands.iter().map(|(rows, _)| rows.clone()).collect(),
        }
    }

    /// Where a band's entries lie, and how many of them make one task.
    pub fn work(self, rows: &Range<usize>) -> (Range<usize>, usize) {
        let entries = |offsets: &Segments| offsets.offset(rows.start)..offsets.offset(rows.end);
        match self {
            Self::Offsets(offsets) => (entries(offsets), entries(offsets).len()),
            Self::Rows(offsets) => (entries(offsets), parts::grain(offsets.extent().len())),
            Self::Tiles(Tiles { bands, .. }) => {
                let (_, entries) = &bands[bands.partition_point(|(band, _)| band.start < rows.start)];
                let all = bands.last().map_or(0, |(_, entries)| entries.end);
                // Each split costs a second set of totals.
                (entries.clone(), (all / parts::most_tasks()).max(2 * Tiles::SIDE))
            }
        }
    }
}
