//! Numbering sparse keys by their rank in a bitmap, where a miss costs no more than a hit.

use super::ABSENT;
use crate::kernel::simd::{Simd, vectorize};

const KEYS_PER_BLOCK: u64 = u32::BITS as u64;

/// Numbers packed keys in ascending order.
pub(super) struct Ranks {
    /// A bit for each key, and how many are set in the blocks before. The last block is empty.
    blocks: Vec<[u32; 2]>,
    len: usize,
}

impl Ranks {
    /// Whether keys of so many bits are dense enough. Outside the cache they must be denser.
    pub fn suit(bits: u32, rows: usize) -> bool {
        const BITS_IN_CACHE: u32 = 22;
        let keys_per_row = if bits <= BITS_IN_CACHE { 1024 } else { 64 };
        bits <= (keys_per_row * rows).max(1).ilog2().min(u32::BITS)
    }

    pub fn new(bits: u32, keys: impl Iterator<Item = u64>) -> Self {
        let mut blocks = vec![[0_u32; 2]; (1_u64 << bits).div_ceil(KEYS_PER_BLOCK) as usize + 1];
        keys.for_each(|key| blocks[(key / KEYS_PER_BLOCK) as usize][0] |= 1 << (key % KEYS_PER_BLOCK));
        let mut len = 0;
        for [marks, before] in &mut blocks {
            *before = len;
            len += marks.count_ones();
        }
        Self { blocks, len: len as usize }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The number of each key, or [`ABSENT`].
    pub fn find(&self, keys: &[u64]) -> Vec<u32> {
        let (mut numbers, last) = (vec![0; keys.len()], self.blocks.len() as u64 - 1);
        let blocks = &self.blocks[..];
        vectorize!(Simd::chosen(), || {
            for (number, &key) in numbers.iter_mut().zip(keys) {
                let [marks, before] = blocks[(key / KEYS_PER_BLOCK).min(last) as usize];
                let bit = 1 << (key % KEYS_PER_BLOCK);
                let rank = before + (marks & (bit - 1)).count_ones();
                *number = std::hint::select_unpredictable(marks & bit == 0, ABSENT, rank);
            }
        });
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::super::packing::OUTSIDE;
    use super::*;

    #[test]
    fn keys_are_numbered_in_order_and_others_are_absent() {
        let ranks = Ranks::new(7, [127, 0, 32, 31, 0].into_iter());
        assert_eq!(ranks.len(), 4);
        assert_eq!(ranks.find(&[0, 31, 32, 127, 1, 126, OUTSIDE]), [0, 1, 2, 3, ABSENT, ABSENT, ABSENT]);
    }
}
