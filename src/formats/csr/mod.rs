//! The `.csr` file: a graph as it lies in memory. `docs/csr-format.md` is its specification.

mod header;
mod properties;
mod read;
mod stamp;
#[cfg(test)]
mod tests;
mod write;

pub(super) use header::{MAGIC, resembles_magic};
pub(super) use read::open;
pub(super) use stamp::Stamp;
pub(super) use write::CsrWriter;

#[cfg(target_endian = "big")]
compile_error!("graphq maps little-endian files, and so needs a little-endian machine");

const IDS: &str = "ids";
const ID_OFFSETS: &str = "id-offsets";
const ID_TEXT: &str = "id-text";
const ASCENDING: &str = "ascending";
const RANKS: &str = "ranks";
const UNREAD_COLUMN: &str = "unread-column";
const PROPERTIES: &str = "properties";
/// More rows of the section table, for the sections of the properties.
const MORE_SECTIONS: &str = "more-sections";

/// A side's sections are named by one of these and one of the names after them.
const OUTGOING: &str = "out/";
const INCOMING: &str = "in/";
const ROWS: &str = "rows/";
const OFFSETS: &str = "offsets";
const NEIGHBORS: &str = "neighbors";
const WEIGHTS: &str = "weights";
const REPEATS: &str = "repeats";

/// The CRC-32 of `bytes`, and what `inspect` says of each piece while that is in the cache.
/// Pieces are a whole number of items of any width, and come with their offset.
fn checksum<T: Send>(bytes: &[u8], inspect: impl Fn(usize, &[u8]) -> T + Sync) -> (u32, Vec<T>) {
    use rayon::prelude::*;
    const PIECE: usize = 1 << 19;
    let examine = |(index, piece)| {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(piece);
        (hasher, inspect(index * PIECE, piece))
    };
    let (hashers, findings): (Vec<_>, Vec<_>) = bytes.par_chunks(PIECE).enumerate().map(examine).unzip();
    let mut whole = crc32fast::Hasher::new();
    hashers.iter().for_each(|piece| whole.combine(piece));
    (whole.finalize(), findings)
}
