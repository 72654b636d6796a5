//! Builds [`Tiles`] a band at a time, by a counting sort of its records.

use std::ops::Range;

use super::{HEADER, ROW_UNIT, Tiles};
use crate::error::{Error, Result};
use crate::parallel;
use crate::storage::graph::SectionWriter;
use crate::storage::graph::weights::each_kind;
use crate::storage::{Buffer, Csr, Weights, large_vec, map_weights};

/// Ends a band of long rows early. With `BANDS_AT_ONCE`, this bounds the memory for writing.
const BAND_ENTRIES: usize = 5 << 19;
const BANDS_AT_ONCE: usize = 8;
const KINDS: usize = Tiles::WIDTHS.len();
const WIDEST: usize = Tiles::WIDTHS[KINDS - 1];

/// For each length of a run of entries, the widest kind of record that it fills.
const KIND_FOR: [u8; WIDEST + 1] = {
    let (mut kinds, mut len) = ([0; WIDEST + 1], 2);
    while len <= WIDEST {
        let narrower = kinds[len - 1];
        kinds[len] = narrower + (Tiles::WIDTHS[narrower as usize + 1] == len) as u8;
        len += 1;
    }
    kinds
};

/// Records are sorted into buckets: by tile, then by width.
struct Band<'a> {
    csr: &'a Csr,
    rows: Range<usize>,
    bucket_sizes: Vec<u32>,
}

impl Tiles {
    /// Whether to store the layout, at two to four bytes an entry and the weights again. A small
    /// matrix is quick without it, and to a huge one it would add many gigabytes.
    pub(in crate::storage::graph) fn pay(csr: &Csr) -> bool {
        csr.rows.len() <= 1 << 25 && (1 << 20..=1 << 30).contains(&csr.neighbors.len())
    }

    pub(in crate::storage::graph) fn store(
        csr: &Csr,
        weights: &Weights,
        file: &mut dyn SectionWriter,
    ) -> Result<()> {
        let bands = Band::cut(csr);
        encoded(&bands, Band::records)
            .try_for_each(|part| file.append(Self::RECORDS_SECTION, bytemuck::cast_slice(&part)))?;
        each_kind!(weights, items => encoded(&bands, |band| band.weights(items))
            .try_for_each(|part| file.append(Self::WEIGHTS_SECTION, bytemuck::cast_slice(&part))),
            Unit => Ok(()))
    }

    /// What [`store`](Self::store) would write, in memory.
    pub(in crate::storage::graph) fn build(csr: &Csr, weights: &Weights) -> Result<(Self, Weights)> {
        let (bands, entries) = (Band::cut(csr), csr.neighbors.len());
        // This is more room than the records need, which costs nothing until it is touched.
        let stream = joined(encoded(&bands, Band::records), 4 * entries);
        let tiles = Self::parse(stream, csr.rows.len(), entries);
        let weights =
            map_weights!(weights, items => joined(encoded(&bands, |band| band.weights(items)), entries));
        Ok((tiles.ok_or_else(|| Error::internal("tiles were built wrong"))?, weights))
    }
}

/// Each band's part of a section. A few are made at a time, in parallel.
fn encoded<'a, T: Send>(
    bands: &[Band<'a>],
    encode: impl Fn(&Band<'a>) -> Vec<T> + Sync,
) -> impl Iterator<Item = Vec<T>> {
    let waves = bands.chunks(rayon::current_num_threads().min(BANDS_AT_ONCE));
    waves.flat_map(move |wave| parallel::map(wave, &encode))
}

fn joined<T: Send + Sync + 'static>(parts: impl Iterator<Item = Vec<T>>, capacity: usize) -> Buffer<T> {
    let mut items = large_vec(capacity);
    parts.for_each(|part| items.extend(part));
    items.into()
}

impl<'a> Band<'a> {
    fn cut(csr: &'a Csr) -> Vec<Self> {
        let vertices = csr.rows.len();
        let rows_from = |start: usize| {
            let limit = vertices.min(start + Tiles::SIDE);
            let is_full = |&end: &usize| csr.rows.offset(end) - csr.rows.offset(start) >= BAND_ENTRIES;
            (start < vertices).then(|| start..(start..limit).step_by(ROW_UNIT).find(is_full).unwrap_or(limit))
        };
        let rows = std::iter::successors(rows_from(0), |rows| rows_from(rows.end));
        parallel::map(rows, |rows| Self::count(csr, rows))
    }

    fn count(csr: &'a Csr, rows: Range<usize>) -> Self {
        let mut bucket_sizes = vec![0; csr.rows.len().div_ceil(Tiles::SIDE) * KINDS];
        let band = Self { csr, rows, bucket_sizes: Vec::new() };
        band.for_each_record(|bucket, _, _| bucket_sizes[bucket] += 1);
        Self { bucket_sizes, ..band }
    }

    fn records(&self) -> Vec<u16> {
        let header = |tile: usize, width: usize, count: usize| {
            [tile, width, count, count >> 16].map(|field| field as u16)
        };
        let (mut cursors, len) =
            self.starts(|width, size| if size > 0 { HEADER + size * (1 + width) } else { 0 });
        let mut stream = vec![0; HEADER + len];
        let (band_header, buckets) = stream.split_at_mut(HEADER);
        band_header.copy_from_slice(&header(0, 0, self.rows.len()));
        for (bucket, cursor) in cursors.iter_mut().enumerate() {
            if let size @ 1.. = self.bucket_sizes[bucket] as usize {
                buckets[*cursor..][..HEADER].copy_from_slice(&header(
                    bucket / KINDS,
                    Tiles::WIDTHS[bucket % KINDS],
                    size,
                ));
                *cursor += HEADER;
            }
        }
        let first_column = |(&cursor, &size): (&usize, &u32)| (cursor, cursor + size as usize);
        let mut cursors: Vec<_> = cursors.iter().zip(&self.bucket_sizes).map(first_column).collect();
        let neighbors: &[u32] = &self.csr.neighbors;
        self.for_each_record(|bucket, row, entries| {
            let (next_row, next_column) = &mut cursors[bucket];
            buckets[*next_row] = (row - self.rows.start) as u16;
            *next_row += 1;
            for &neighbor in &neighbors[entries] {
                buckets[*next_column] = neighbor as u16;
                *next_column += 1;
            }
        });
        stream
    }

    fn weights<T: Copy + Default>(&self, weights: &[T]) -> Vec<T> {
        let (mut cursors, len) = self.starts(|width, size| width * size);
        let mut sorted = vec![T::default(); len];
        self.for_each_record(|bucket, _, entries| {
            for &weight in &weights[entries] {
                sorted[cursors[bucket]] = weight;
                cursors[bucket] += 1;
            }
        });
        sorted
    }

    /// Where each bucket starts and where the last ends, given the room for a width and a size.
    fn starts(&self, room: impl Fn(usize, usize) -> usize) -> (Vec<usize>, usize) {
        let mut end = 0;
        let start = |(&size, &width): (&u32, &usize)| {
            let start = end;
            end += room(width, size as usize);
            start
        };
        (self.bucket_sizes.iter().zip(Tiles::WIDTHS.iter().cycle()).map(start).collect(), end)
    }

    /// Visits the bucket, the row and the entries of each record.
    #[inline(always)]
    fn for_each_record(&self, mut visit: impl FnMut(usize, usize, Range<usize>)) {
        let tile_of = |neighbor: u32| neighbor as usize / Tiles::SIDE;
        for row in self.rows.clone() {
            let (mut next, mut rest) = (self.csr.rows.offset(row), self.csr.row(row));
            while let Some(&first) = rest.first() {
                // Rows are sorted, so one look settles most records of a long one.
                let in_tile = |neighbor: &&u32| tile_of(**neighbor) == tile_of(first);
                let run = match rest.get(WIDEST - 1).filter(in_tile) {
                    Some(_) => WIDEST,
                    None => rest.iter().take(WIDEST).take_while(in_tile).count(),
                };
                let kind = usize::from(KIND_FOR[run]);
                let width = Tiles::WIDTHS[kind];
                visit(tile_of(first) * KINDS + kind, row, next..next + width);
                (next, rest) = (next + width, &rest[width..]);
            }
        }
    }
}
