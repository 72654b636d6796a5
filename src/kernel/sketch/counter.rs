//! A [`Sketch::Count`](crate::plan::Sketch::Count) while it is built: a list of hashes, and then a HyperLogLog.

use hyperloglockless::HyperLogLog;

use super::{HASH_PART_BYTES, Part, SEED, damaged, hash_part, next_part, summary_part};
use crate::error::Result;

/// 1,024 registers, for a standard error of 3.3%.
const PRECISION: u8 = 10;
const REGISTERS: usize = 1 << PRECISION;
/// As many hashes as take no more room than the registers.
const MOST_LISTED: usize = REGISTERS / HASH_PART_BYTES;

/// Its final value does not depend on the order in which sketches come.
#[derive(Default)]
pub(crate) struct Counter {
    /// Perhaps with repeats, and none once there are registers.
    hashes: Vec<u64>,
    registers: Option<Box<HyperLogLog>>,
}

impl Counter {
    #[inline]
    pub fn add(&mut self, mut sketch: &[u8]) -> Result<()> {
        while let Some(part) = next_part(&mut sketch)? {
            match part {
                Part::Hash(hash) => self.insert(hash),
                Part::Summary(summary) => self.absorb(summary)?,
            }
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        other.hashes.iter().for_each(|&hash| self.insert(hash));
        other.registers.iter().try_for_each(|registers| self.absorb(registers.parts().0))
    }

    #[inline]
    fn insert(&mut self, hash: u64) {
        if let Some(registers) = &mut self.registers {
            return registers.insert_hash(hash);
        }
        self.hashes.push(hash);
        if self.hashes.len() > 2 * MOST_LISTED {
            self.settle();
        }
    }

    /// Drops repeats, and turns to registers if too many hashes are left.
    fn settle(&mut self) {
        self.hashes.sort_unstable();
        self.hashes.dedup();
        if self.hashes.len() > MOST_LISTED {
            self.summarize();
        }
    }

    fn summarize(&mut self) -> &mut HyperLogLog {
        let registers = self.registers.get_or_insert_with(|| HyperLogLog::seeded(PRECISION, SEED).into());
        std::mem::take(&mut self.hashes).into_iter().for_each(|hash| registers.insert_hash(hash));
        registers
    }

    fn absorb(&mut self, summary: &[u8]) -> Result<()> {
        if summary.len() != REGISTERS || summary.iter().any(|&register| u32::from(register) > u64::BITS + 1) {
            return Err(damaged());
        }
        let own = self.summarize();
        let registers: Box<[u8]> = own.parts().0.iter().zip(summary).map(|(&a, &b)| a.max(b)).collect();
        let zeros = registers.iter().filter(|&&register| register == 0).count();
        let half_to_the = |&power: &u8| f64::from_bits(1f64.to_bits() - (u64::from(power) << 52));
        let sum = registers.iter().map(half_to_the).sum();
        *own = HyperLogLog::from_parts(registers, own.parts().1.clone(), zeros, sum);
        Ok(())
    }

    /// What it holds on the heap.
    pub fn bytes(&self) -> usize {
        if self.registers.is_some() { REGISTERS } else { size_of::<u64>() * self.hashes.capacity() }
    }

    pub(super) fn estimate(mut self) -> f64 {
        self.settle();
        self.registers.map_or(self.hashes.len() as f64, |registers| registers.raw_count())
    }

    pub fn finish(&mut self) -> Vec<u8> {
        self.settle();
        match &self.registers {
            Some(registers) => summary_part(registers.parts().0),
            None => self.hashes.iter().copied().flat_map(hash_part).collect(),
        }
    }
}
