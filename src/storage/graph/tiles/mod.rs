//! A side's entries again, laid out for products with a dense vector.
//!
//! The matrix is cut into bands of rows and tiles of 65,536 columns, so that both ends of an entry
//! fit in 16 bits and stay in the second-level cache. Within a tile, a row's entries become records
//! of a few fixed widths: a row, and that many columns. Records of one width lie together, so a
//! loop over them is unrolled and has no branch to mispredict.
//!
//! One section holds a stream of `u16`, with headers of a tile, a width and a 32-bit count. Width 0
//! starts a band of that many rows, and any other is followed by the rows of that many records, then
//! their columns. A second section holds the weights in the order of the columns.

mod store;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rayon::prelude::*;

use super::{WeightKind, Weights};
use crate::parallel::pieces;
use crate::storage::Buffer;

/// Invariant: the bands cover all rows in order, each record lies inside its band and its tile, and
/// there is a column for each entry of the side.
#[derive(Clone)]
pub(crate) struct Tiles {
    stream: Buffer<u16>,
    /// The rows of each band, and its entries, which are numbered in the order of the columns.
    pub bands: Vec<(Range<usize>, Range<usize>)>,
    groups: Vec<Group>,
}

/// Where some [`Records`] lie. They are few enough that threads can share a band by its groups.
#[derive(Clone)]
struct Group {
    tile: usize,
    width: usize,
    rows: Range<usize>,
    first_column: usize,
    entries: Range<usize>,
}

/// Records of one width, in one band and one tile.
#[derive(Clone, Copy)]
pub(crate) struct Records<'a> {
    pub width: usize,
    /// From the first row of the band.
    pub rows: &'a [u16],
    /// From the first column of the tile, `width` for each row.
    pub columns: &'a [u16],
    first_entry: usize,
}

impl Records<'_> {
    /// Where the weights lie.
    pub fn entries(&self) -> Range<usize> {
        self.first_entry..self.first_entry + self.columns.len()
    }

    /// The records in pieces of at most `entries` entries.
    pub fn batches(self, entries: usize) -> impl Iterator<Item = Self> {
        let (width, count) = (self.width, entries / self.width);
        let pieces = self.rows.chunks(count).zip(self.columns.chunks(count * width));
        let firsts = (self.first_entry..).step_by(count * width);
        pieces.zip(firsts).map(move |((rows, columns), first_entry)| Self {
            width,
            rows,
            columns,
            first_entry,
        })
    }
}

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
    pub(super) const RECORDS_SECTION: &str = "tiles";
    pub(super) const WEIGHTS_SECTION: &str = "tile-weights";

    /// The records of the groups that start within `entries`, with their tile and its share of the
    /// entries. So ranges that make up a band give each of its records once.
    pub fn by_tile(
        &self,
        entries: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize, impl Iterator<Item = Records<'_>>)> {
        let before = |entry: usize| self.groups.partition_point(|group| group.entries.start < entry);
        self.groups[before(entries.start)..before(entries.end)].chunk_by(|a, b| a.tile == b.tile).map(
            |groups| {
                let entries = groups.iter().map(|group| group.entries.len()).sum();
                (groups[0].tile, entries, groups.iter().map(|group| self.records(group)))
            },
        )
    }

    fn records(&self, group: &Group) -> Records<'_> {
        Records {
            width: group.width,
            rows: &self.stream[group.rows.clone()],
            columns: &self.stream[group.first_column..][..group.entries.len()],
            first_entry: group.entries.start,
        }
    }

    /// `None` unless the records fit a matrix of this size.
    pub(super) fn parse(stream: Buffer<u16>, vertices: usize, entries: usize) -> Option<Self> {
        Self::index(stream, entries).filter(|tiles| tiles.fit(vertices))
    }

    pub(super) fn parse_weights(bytes: &Buffer<u8>, kind: WeightKind, entries: usize) -> Option<Weights> {
        Weights::from_bytes(kind, bytes).filter(|_| bytes.len() == entries * kind.width())
    }

    /// Reads the headers, or gives `None` unless they describe exactly this many entries.
    fn index(stream: Buffer<u16>, entries: usize) -> Option<Self> {
        let mut bands: Vec<(Range<usize>, Range<usize>)> = Vec::new();
        let (mut groups, mut position, mut entry) = (Vec::new(), 0, 0);
        while position < stream.len() {
            let [tile, width, low, high] = stream[position..].first_chunk()?.map(usize::from);
            let count = high << 16 | low;
            position += HEADER;
            if width == 0 {
                let first_row = bands.last().map_or(0, |(rows, _)| rows.end);
                bands.push((first_row..first_row + count, entry..entry));
                continue;
            }
            if !Self::WIDTHS.contains(&width) || count * (1 + width) > stream.len() - position {
                return None;
            }
            for Range { start: first, end } in pieces(0..count, Self::SIDE / width) {
                groups.push(Group {
                    tile,
                    width,
                    rows: position + first..position + end,
                    first_column: position + count + first * width,
                    entries: entry + first * width..entry + end * width,
                });
            }
            position += count * (1 + width);
            entry += count * width;
            bands.last_mut()?.1.end = entry;
        }
        (entry == entries).then_some(Self { stream, bands, groups })
    }

    fn fit(&self, vertices: usize) -> bool {
        let below = |limit: usize, items: &[u16]| {
            limit >= Self::SIDE || usize::from(items.iter().fold(0, |most, &item| item.max(most))) < limit
        };
        let band_fits = |(rows, entries): &(Range<usize>, Range<usize>)| {
            let tile_fits = |tile: usize, records: Records| {
                below(rows.len(), records.rows)
                    && below(vertices.saturating_sub(tile * Self::SIDE), records.columns)
            };
            rows.start % ROW_UNIT == 0
                && (1..=Self::SIDE).contains(&rows.len())
                && self
                    .by_tile(entries.clone())
                    .all(|(tile, _, mut groups)| groups.all(|records| tile_fits(tile, records)))
        };
        self.bands.last().map_or(0, |(rows, _)| rows.end) == vertices && self.bands.par_iter().all(band_fits)
    }
}
