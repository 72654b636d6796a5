//! A side's entries again, laid out for products with a dense vector.
//!
//! The matrix is cut into bands of rows and tiles of 65,536 columns, so that both ends of an entry
//! fit in 16 bits and stay in the second-level cache. Within a tile, a row's entries become records
//! of a few fixed widths: the row, then that many columns. Records of one width lie together, so a
//! loop over them is unrolled and has no branch to mispredict.
//!
//! One section holds a stream of `u16`, with headers of a tile, a width and a 32-bit count. Width 0
//! starts a band of that many rows, and any other is followed by that many records. A second
//! section holds the weights in the order of the records' columns.

mod store;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rayon::prelude::*;

use super::{SectionReader, WeightKind, Weights};
use crate::error::Result;
use crate::storage::Buffer;

/// Invariant: the bands cover all rows in order, each record lies inside its band and its tile, and
/// there is a column for each entry of the side.
#[derive(Clone)]
pub(crate) struct Tiles {
    pub stream: Buffer<u16>,
    /// The rows of each band, and its part of `stream`.
    pub bands: Vec<(Range<usize>, Range<usize>)>,
    groups: Vec<Group>,
}

/// Records of one width in one tile, few enough that threads can share a band by its groups.
#[derive(Clone)]
pub(crate) struct Group {
    pub tile: usize,
    pub width: usize,
    /// A part of the stream.
    pub records: Range<usize>,
    /// Where the group's weights start.
    pub first_entry: usize,
}

const RECORDS_SECTION: &str = "tiles";
const WEIGHTS_SECTION: &str = "tile-weights";
const HEADER: usize = 4;
/// Bands start at multiples of this, so that no two share a word of a bitmap.
const ROW_UNIT: usize = 64;

/// Runs `$body` with the constant `$name` equal to `$width`, which is one of [`Tiles::WIDTHS`].
macro_rules! with_width {
    ($width:expr, $name:ident => $body:expr) => {
        $crate::storage::graph::with_width!($width, $name => $body; 0 1 2 3 4 5 6 7 8; 9)
    };
    ($width:expr, $name:ident => $body:expr; $($kind:literal)*; $last:literal) => {
        match $width {
            $(width if width == $crate::storage::graph::Tiles::WIDTHS[$kind] => {
                const $name: usize = $crate::storage::graph::Tiles::WIDTHS[$kind];
                $body
            })*
            _ => {
                const $name: usize = $crate::storage::graph::Tiles::WIDTHS[$last];
                $body
            }
        }
    };
}

pub(crate) use with_width;

impl Tiles {
    /// The columns of a tile, and the most rows of a band.
    pub const SIDE: usize = 1 << 16;
    pub const WIDTHS: [usize; 10] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32];

    /// The groups that start in a part of the stream.
    pub fn groups_in(&self, part: &Range<usize>) -> &[Group] {
        let before = |position: usize| self.groups.partition_point(|group| group.records.start < position);
        &self.groups[before(part.start)..before(part.end)]
    }

    pub(super) fn load(file: &dyn SectionReader) -> Result<Option<Self>> {
        let Some(stream) = file.items(RECORDS_SECTION)? else { return Ok(None) };
        let tiles = Self::index(stream, file.entries()).filter(|tiles| tiles.fit(file.vertices()));
        tiles.map(Some).ok_or_else(|| file.damaged(RECORDS_SECTION))
    }

    pub(super) fn load_weights(file: &dyn SectionReader, kind: WeightKind) -> Result<Option<Weights>> {
        if kind == WeightKind::Unit {
            return Ok(Some(Weights::Unit));
        }
        let Some(bytes) = file.bytes(WEIGHTS_SECTION)? else { return Ok(None) };
        let weights =
            Weights::from_bytes(kind, &bytes).filter(|_| bytes.len() == file.entries() * kind.width());
        weights.map(Some).ok_or_else(|| file.damaged(WEIGHTS_SECTION))
    }

    /// Reads the headers, or gives `None` unless they describe exactly this many entries.
    fn index(stream: Buffer<u16>, entries: usize) -> Option<Self> {
        let mut bands: Vec<(Range<usize>, Range<usize>)> = Vec::new();
        let (mut groups, mut position, mut first_entry) = (Vec::new(), 0, 0);
        while position < stream.len() {
            let [tile, width, low, high] = stream[position..].first_chunk()?.map(usize::from);
            let mut count = high << 16 | low;
            position += HEADER;
            if width == 0 {
                let first_row = bands.last().map_or(0, |(rows, _)| rows.end);
                bands.push((first_row..first_row + count, position..position));
                continue;
            }
            if !Self::WIDTHS.contains(&width) || count * (1 + width) > stream.len() - position {
                return None;
            }
            while let taken @ 1.. = count.min(Self::SIDE / width) {
                let records = position..position + taken * (1 + width);
                groups.push(Group { tile, width, records: records.clone(), first_entry });
                (position, first_entry, count) = (records.end, first_entry + taken * width, count - taken);
            }
            bands.last_mut()?.1.end = position;
        }
        (first_entry == entries).then_some(Self { stream, bands, groups })
    }

    fn fit(&self, vertices: usize) -> bool {
        let band_fits = |(rows, part): &(Range<usize>, Range<usize>)| {
            rows.start % ROW_UNIT == 0
                && (1..=Self::SIDE).contains(&rows.len())
                && self.groups_in(part).iter().all(|group| self.group_fits(group, rows.len(), vertices))
        };
        self.bands.last().map_or(0, |(rows, _)| rows.end) == vertices && self.bands.par_iter().all(band_fits)
    }

    fn group_fits(&self, group: &Group, rows: usize, vertices: usize) -> bool {
        let columns = vertices.saturating_sub(group.tile * Self::SIDE);
        let records = || self.stream[group.records.clone()].chunks_exact(1 + group.width);
        let below = |limit: usize, items: &[u16]| items.iter().all(|&item| usize::from(item) < limit);
        (rows == Self::SIDE || records().all(|record| below(rows, &record[..1])))
            && (columns >= Self::SIDE || records().all(|record| below(columns, &record[1..])))
    }
}
