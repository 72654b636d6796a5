//! Hash partitioning of keys among several tables, so that threads can fill them at once.

use super::scramble;

/// A key's shard is its first word's low bits plus a hash of all the rest. That is even for any
/// keys, and within a shard the rest implies those bits: dense keys stay dense without them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sharding {
    pub implied_bits: u32,
}

impl Sharding {
    pub const NONE: Self = Self { implied_bits: 0 };

    /// Enough shards that threads rarely want the same one, and few enough that each gets a
    /// worthwhile part of a batch.
    pub fn for_threads() -> Self {
        let shards = (4 * (rayon::current_num_threads() - 1)).next_power_of_two().min(64);
        Self { implied_bits: shards.ilog2() }
    }

    pub fn shards(self) -> usize {
        1 << self.implied_bits
    }

    /// The rows that belong to each shard.
    pub fn split(self, keys: &[Vec<i64>], rows: usize) -> Vec<Vec<u32>> {
        let mut shards = vec![Vec::new(); self.shards()];
        let Some((first, others)) = keys.split_first() else {
            shards[0].extend(0..rows as u32);
            return shards;
        };
        let mut rests: Vec<u64> = first.iter().map(|&word| (word >> self.implied_bits) as u64).collect();
        for words in others {
            rests.iter_mut().zip(words).for_each(|(rest, &word)| *rest = rest.rotate_left(23) ^ word as u64);
        }
        shards.iter_mut().for_each(|shard| shard.reserve(5 * rows / (4 * self.shards())));
        for (row, (&word, rest)) in first.iter().zip(rests).enumerate() {
            let shard = (word as u64).wrapping_add(scramble(rest) >> 26);
            shards[shard as usize & (self.shards() - 1)].push(row as u32);
        }
        shards
    }
}
