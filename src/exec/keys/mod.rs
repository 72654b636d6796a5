//! Finding equal rows, for joins and for grouping.
//!
//! A [`Codec`] turns a column of any type into 64-bit words, so everything past it handles one
//! type. Words of a known range are packed into one integer, which is an array index if it is
//! small and a hash key if not.

mod clusters;
mod codec;
mod directory;
mod groups;
mod numbering;
mod packing;
mod ranks;
mod sharding;
mod short_lists;
mod slots;

pub(super) use clusters::Clusters;
pub(super) use codec::{Codec, Words};
pub(super) use directory::Directory;
pub(super) use groups::{ABSENT, CACHED_BYTES, Groups};
pub(super) use sharding::Sharding;

use crate::error::Result;
use crate::kernel::eval::BATCH;
use crate::limits::Limits;
use crate::parallel::{ROWS_PER_TASK, pieces};
use crate::storage::Column;

/// Whether a quick test shows that no value repeats. It does not try a long column that it would have to hash.
pub(super) fn is_unique(column: &Column, limits: &Limits) -> Result<bool> {
    if column.len() > ROWS_PER_TASK && Codec::dictionary_of(column).is_none() {
        return Ok(false);
    }
    let (codec, mut seen) = (Codec::like(column, limits), Groups::new(1, 0, column.len()).without_numbers());
    for piece in pieces(0..column.len(), BATCH) {
        seen.insert(&[codec.encode(&column.slice(piece.clone()))?], piece.len())?;
        if seen.len() < piece.end {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Spreads every bit of `word` over the high half of the result.
#[inline(always)]
pub(crate) fn scramble(word: u64) -> u64 {
    let product = word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product ^ product >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// The items at `rows`.
pub(super) fn gather<'a>(words: &'a [i64], rows: &'a [u32]) -> impl Iterator<Item = i64> + 'a {
    rows.iter().map(|&row| words[row as usize])
}
