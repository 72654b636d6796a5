//! A [`Sketch::Count`](crate::plan::Sketch::Count) while it is built: a list of hashes, and then a HyperLogLog.

use std::hash::{BuildHasherDefault, DefaultHasher};

use hyperloglockless::HyperLogLog;

use super::{HASH_PART_BYTES, HASH_TAG, Part, damaged, hash_part, next_part, summary_part};
use crate::error::Result;
use crate::kernel::simd::{Simd, vectorize};

/// 1,024 registers, for a standard error of 3.3%.
const PRECISION: u32 = 10;
const REGISTERS: usize = 1 << PRECISION;
/// As many hashes as take no more room than the registers.
const MOST_LISTED: usize = REGISTERS / HASH_PART_BYTES;

type Registers = [u8; REGISTERS];

/// Its final value does not depend on the order in which sketches come.
#[derive(Default)]
pub(crate) struct Counter {
    /// Perhaps with repeats, and none once there are registers.
    hashes: Vec<u64>,
    /// How many of the first hashes ascend.
    settled: usize,
    registers: Option<Box<Registers>>,
}

impl Counter {
    #[inline]
    pub fn add(&mut self, mut sketch: &[u8]) -> Result<()> {
        if let (parts @ [_, _, ..], []) = sketch.as_chunks::<HASH_PART_BYTES>()
            && parts.iter().all(|&[tag, ..]| tag == HASH_TAG)
        {
            self.insert_list(parts);
            return Ok(());
        }
        while let Some(part) = next_part(&mut sketch)? {
            match part {
                Part::Hash(hash) => self.insert(hash),
                Part::Summary(summary) => self.absorb(summary.try_into().map_err(|_| damaged())?)?,
            }
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        other.hashes.iter().for_each(|&hash| self.insert(hash));
        other.registers.iter().try_for_each(|registers| self.absorb(registers))
    }

    #[inline]
    fn insert(&mut self, hash: u64) {
        if let Some(registers) = &mut self.registers {
            return raise(registers, hash);
        }
        self.hashes.push(hash);
        if self.hashes.len() > 2 * MOST_LISTED {
            self.settle();
        }
    }

    /// A finished list ascends, so it is merged in and needs no sort.
    fn insert_list(&mut self, parts: &[[u8; HASH_PART_BYTES]]) {
        let hash = |&[_, bytes @ ..]: &[u8; HASH_PART_BYTES]| u64::from_le_bytes(bytes);
        self.settle();
        if self.registers.is_some() || !parts.iter().map(hash).is_sorted_by(|a, b| a < b) {
            return parts.iter().for_each(|part| self.insert(hash(part)));
        }
        let known = &self.hashes[..];
        let (mut union, mut old, mut new) = (Vec::with_capacity(known.len() + parts.len()), 0, 0);
        while let (Some(&a), Some(b)) = (known.get(old), parts.get(new).map(hash)) {
            union.push(a.min(b));
            (old, new) = (old + usize::from(a <= b), new + usize::from(b <= a));
        }
        union.extend_from_slice(&known[old..]);
        union.extend(parts[new..].iter().map(hash));
        (self.settled, self.hashes) = (union.len(), union);
        self.settle();
    }

    /// Drops repeats, and turns to registers if too many hashes are left.
    fn settle(&mut self) {
        if self.settled < self.hashes.len() {
            self.hashes.sort_unstable();
            self.hashes.dedup();
            self.settled = self.hashes.len();
        }
        if self.hashes.len() > MOST_LISTED {
            self.summarize();
        }
    }

    fn summarize(&mut self) -> &mut Registers {
        let registers = self.registers.get_or_insert_with(|| Box::new([0; REGISTERS]));
        std::mem::take(&mut self.hashes).into_iter().for_each(|hash| raise(registers, hash));
        self.settled = 0;
        registers
    }

    fn absorb(&mut self, summary: &Registers) -> Result<()> {
        let own = self.summarize();
        let highest = vectorize!(Simd::chosen(), move || {
            let mut highest = 0;
            for (own, &other) in own.iter_mut().zip(summary) {
                (*own, highest) = (other.max(*own), other.max(highest));
            }
            highest
        });
        if u32::from(highest) > u64::BITS + 1 { Err(damaged()) } else { Ok(()) }
    }

    /// What it holds on the heap.
    pub fn bytes(&self) -> usize {
        if self.registers.is_some() { REGISTERS } else { size_of::<u64>() * self.hashes.capacity() }
    }

    pub(super) fn estimate(mut self) -> f64 {
        const LANES: usize = 32;
        self.settle();
        let Some(registers) = self.registers else { return self.hashes.len() as f64 };
        let (mut sums, mut zeros) = ([0.0; LANES], [0_u8; LANES]);
        vectorize!(Simd::chosen(), || {
            for powers in registers.as_chunks::<LANES>().0 {
                for (lane, &power) in powers.iter().enumerate() {
                    sums[lane] += f64::from_bits(1_f64.to_bits() - (u64::from(power) << 52));
                    zeros[lane] += u8::from(power == 0);
                }
            }
        });
        let (zeros, unused) =
            (zeros.into_iter().map(usize::from).sum(), BuildHasherDefault::<DefaultHasher>::new());
        HyperLogLog::from_parts(registers, unused, zeros, sums.iter().sum()).raw_count()
    }

    pub fn finish(&mut self) -> Vec<u8> {
        self.settle();
        match &self.registers {
            Some(registers) => summary_part(&registers[..]),
            None => Vec::from_iter(self.hashes.iter().copied().map(hash_part)).into_flattened(),
        }
    }
}

/// The high bits of a hash choose a register, which keeps the longest run of low zeros.
#[inline(always)]
fn raise(registers: &mut Registers, hash: u64) {
    let register = &mut registers[(hash >> (u64::BITS - PRECISION)) as usize];
    *register = (1 + hash.trailing_zeros() as u8).max(*register);
}
