//! The Graph500 Kronecker model: each edge picks a quadrant of the matrix once for every bit.

use super::{mix, random};

/// The chances of the quadrants, indexed by source bit and target bit.
const QUADRANTS: [f64; 4] = [0.57, 0.19, 0.19, 0.05];

/// Quadrants are picked this many at a time, with one look-up in an alias table.
const LEVELS: u32 = 5;
const OUTCOMES: usize = 1 << (2 * LEVELS);
/// What is left of 32 random bits after choosing a slot.
const COIN_BITS: u32 = u32::BITS - 2 * LEVELS;

/// Draws edges by index, so that any part of a graph can be made on any thread.
pub(crate) struct Kronecker {
    scale: u32,
    seed: u64,
    /// For each outcome: below which coin it stands, and the outcome that replaces it otherwise.
    aliases: Box<[(u32, u32); OUTCOMES]>,
}

impl Kronecker {
    /// For `2^scale` vertices, where `scale` is at most 32.
    pub fn new(scale: u32, seed: u64) -> Self {
        let quadrant =
            |outcome: usize, level: u32| (outcome >> (LEVELS + level) & 1) << 1 | outcome >> level & 1;
        let share = |outcome| (0..LEVELS).map(|level| 4.0 * QUADRANTS[quadrant(outcome, level)]).product();
        let mut shares: [f64; OUTCOMES] = std::array::from_fn(share);
        let mut aliases = Box::new([(u32::MAX, 0); OUTCOMES]);
        let (mut poor, mut rich): (Vec<_>, Vec<_>) =
            (0..OUTCOMES).partition(|&outcome| shares[outcome] < 1.0);
        while let (Some(taker), Some(giver)) = (poor.pop(), rich.pop()) {
            aliases[taker] = ((shares[taker] * f64::from(1 << COIN_BITS)).round() as u32, giver as u32);
            shares[giver] -= 1.0 - shares[taker];
            if shares[giver] < 1.0 { poor.push(giver) } else { rich.push(giver) }
        }
        Self { scale, seed: mix(seed), aliases }
    }

    /// The edge with this index. It may be a loop, or equal to another.
    #[inline]
    pub fn edge(&self, index: u64) -> (u32, u32) {
        let (mut source, mut target) = (0, 0);
        for draw in 0..self.scale.div_ceil(2 * LEVELS) {
            let bits = random(self.seed, 4 * index + u64::from(draw));
            for half in [bits as u32, (bits >> 32) as u32] {
                let slot = half % OUTCOMES as u32;
                let (threshold, alias) = self.aliases[slot as usize];
                let outcome = std::hint::select_unpredictable(half >> (2 * LEVELS) < threshold, slot, alias);
                source = source << LEVELS | outcome >> LEVELS;
                target = target << LEVELS | (outcome % (1 << LEVELS));
            }
        }
        (self.scramble(source), self.scramble(target))
    }

    /// Permutes the labels, so that a label says nothing of its degree. Each step is invertible.
    #[inline]
    fn scramble(&self, bits: u32) -> u32 {
        let mask = (1u64 << self.scale) - 1;
        let round = |label: u64, key: u64| {
            let label = label.wrapping_add(key).wrapping_mul(0x9e37_79b1) & mask;
            label ^ label >> self.scale.div_ceil(2)
        };
        round(round(bits.into(), self.seed), self.seed >> 32) as u32
    }
}
