//! Turning each row into as many as it has matches, a batch at a time.

use std::ops::Range;
use std::sync::OnceLock;

use crate::kernel::simd::{Simd, vectorize};
use crate::storage::positions;

/// Most lists are short, and writing a fixed number of entries for each saves a branch on its length.
const CHUNK: usize = 8;

/// The pairs of a row and a position in that row's span, in order, cut into even pieces.
pub(in crate::exec) struct Expansion<'a> {
    spans: &'a [Range<u32>],
    /// How many pairs the rows up to and including each have.
    ends: OnceLock<Vec<u64>>,
    /// Whether no row has two positions, as in a join on a key.
    is_lookup: bool,
    total: u64,
    piece_size: u64,
}

#[derive(Default)]
pub(in crate::exec) struct Pairs {
    pub rows: Vec<u32>,
    pub positions: Vec<u32>,
}

impl<'a> Expansion<'a> {
    pub fn new(spans: &'a [Range<u32>], largest_piece: usize) -> Self {
        let lengths = spans.iter().map(|span| span.end - span.start);
        let (total, all_bits) = vectorize!(Simd::chosen(), || lengths
            .fold((0, 0), |(total, bits), length| (total + u64::from(length), bits | length)));
        let piece_size = total.div_ceil(total.div_ceil(largest_piece as u64).max(1)).max(1);
        Self { spans, ends: OnceLock::new(), is_lookup: all_bits <= 1, total, piece_size }
    }

    fn ends(&self) -> &[u64] {
        let mut total = 0;
        let end = |span: &Range<u32>| {
            total += u64::from(span.end - span.start);
            total
        };
        self.ends.get_or_init(|| self.spans.iter().map(end).collect())
    }

    pub fn pieces(&self) -> usize {
        self.total.div_ceil(self.piece_size) as usize
    }

    /// Whether the one piece has every row exactly once.
    pub fn is_one_to_one(&self) -> bool {
        self.piece_size == self.spans.len() as u64 && self.total == self.piece_size && self.is_lookup
    }

    fn bounds(&self, piece: usize) -> Range<u64> {
        piece as u64 * self.piece_size..self.total.min((piece as u64 + 1) * self.piece_size)
    }

    /// The positions of a piece, if there is only one row.
    pub fn slice(&self, piece: usize) -> Option<Range<usize>> {
        let ([span], bounds) = (self.spans, self.bounds(piece)) else { return None };
        Some(span.start as usize + bounds.start as usize..span.start as usize + bounds.end as usize)
    }

    /// Each row that has positions in a piece, and those positions.
    pub fn slices(&self, piece: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        let (bounds, ends) = (self.bounds(piece), self.ends());
        let rows = ends.partition_point(|&end| end <= bounds.start)..self.spans.len();
        let slice = move |row: usize| {
            let (span, end) = (&self.spans[row], ends[row]);
            let start = end - u64::from(span.end - span.start);
            let position = |pair: u64| span.start as usize + (pair.clamp(start, end) - start) as usize;
            (start < bounds.end).then(|| (row, position(bounds.start)..position(bounds.end)))
        };
        rows.map_while(slice).filter(|(_, positions)| !positions.is_empty())
    }

    pub fn pairs(&self, piece: usize) -> Pairs {
        if self.is_one_to_one() {
            let positions = self.spans.iter().map(|span| span.start).collect();
            return Pairs { rows: (0..self.total as u32).collect(), positions };
        } else if self.is_lookup && self.pieces() == 1 {
            let rows = positions(self.spans, |span| !span.is_empty());
            return Pairs {
                positions: rows.iter().map(|&row| self.spans[row as usize].start).collect(),
                rows,
            };
        }
        let (bounds, ends) = (self.bounds(piece), self.ends());
        let count = (bounds.end - bounds.start) as usize;
        let (mut rows, mut positions) = (vec![0; count + CHUNK], vec![0; count + CHUNK]);
        let mut row = ends.partition_point(|&end| end <= bounds.start);
        let mut span = self.spans[row].end - (ends[row] - bounds.start) as u32..self.spans[row].end;
        // Where most rows have no match, skipping them is a branch that is easy to predict.
        let (mut filled, is_sparse) = (0, self.total < (self.spans.len() / CHUNK) as u64);
        loop {
            let end = count.min(filled + (span.end - span.start) as usize);
            loop {
                rows[filled..filled + CHUNK].fill(row as u32);
                let chunk: [u32; CHUNK] = std::array::from_fn(|step| span.start.wrapping_add(step as u32));
                positions[filled..filled + CHUNK].copy_from_slice(&chunk);
                filled += CHUNK;
                if filled >= end {
                    break;
                }
                span.start += CHUNK as u32;
            }
            if end == count {
                break;
            }
            (filled, row) = (end, row + 1);
            if is_sparse {
                row += self.spans[row..].iter().take_while(|span| span.is_empty()).count();
            }
            span = self.spans[row].clone();
        }
        rows.truncate(count);
        positions.truncate(count);
        Pairs { rows, positions }
    }
}
