//! Sets of vertices, a bit for each.

use rayon::prelude::*;

use super::Buffer;
use crate::parallel;

/// Bit `i % 64` of word `i / 64` tells whether `i` is in the set. Unused bits are zero.
#[derive(Clone, Debug)]
pub(crate) struct Bitmap {
    pub words: Buffer<u64>,
}

impl Bitmap {
    /// Enough words that a task outweighs the cost of starting it.
    const WORDS_PER_TASK: usize = 1 << 12;

    #[cfg(any(test, feature = "cluster"))]
    pub fn of(universe: usize, members: impl IntoIterator<Item = u32>) -> Self {
        let mut words = vec![0u64; universe.div_ceil(64)];
        for member in members {
            words[member as usize / 64] |= 1 << (member % 64);
        }
        Self { words: words.into() }
    }

    #[inline(always)]
    pub fn contains(&self, member: usize) -> bool {
        self.words[member / 64] >> (member % 64) & 1 == 1
    }

    pub fn count(&self) -> usize {
        let ones = |words: &[u64]| words.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        self.words.par_chunks(Self::WORDS_PER_TASK).map(ones).sum()
    }

    /// The members in ascending order.
    pub fn members(&self) -> Vec<u32> {
        let of_task = |(task, words): (usize, &[u64])| {
            let mut members = Vec::with_capacity(words.iter().map(|word| word.count_ones() as usize).sum());
            for (&word, index) in words.iter().zip((task * Self::WORDS_PER_TASK) as u32..) {
                match word {
                    u64::MAX => members.extend((0..64).map(|bit| index * 64 + bit)),
                    _ => members.extend(Self::ones(word).map(|bit| index * 64 + bit)),
                }
            }
            members
        };
        let mut parts = parallel::map(self.words.chunks(Self::WORDS_PER_TASK).enumerate(), of_task);
        if parts.len() == 1 { parts.remove(0) } else { parts.concat() }
    }

    /// The positions of a word's set bits, lowest first.
    #[inline(always)]
    pub fn ones(mut word: u64) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let bit = (word != 0).then(|| word.trailing_zeros());
            word &= word.wrapping_sub(1);
            bit
        })
    }
}
