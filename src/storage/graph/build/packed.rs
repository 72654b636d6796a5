//! Blocks of edges in as few bits as hold them, in memory or in a spill file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use super::spool::EdgeBlock;
use crate::error::{Error, Result};
use crate::parallel::lock;
use crate::storage::graph::{WeightKind, Weights};
use crate::storage::{Buffer, Workspace};

/// The weights, padded to a word, and then the pairs of ends as one stream of bits.
#[derive(Clone)]
pub(super) struct Packed {
    shape: Shape,
    words: Buffer<u64>,
}

/// A [`Packed`] block in a file, which lives as long as any of its pages.
#[derive(Clone)]
pub(super) struct Page {
    shape: Shape,
    pub file: Arc<Mutex<File>>,
    pub offset: u64,
}

#[derive(Clone, Copy)]
struct Shape {
    edges: usize,
    least_source: u32,
    source_bits: u32,
    target_bits: u32,
    kind: WeightKind,
}

impl Shape {
    fn weight_bytes(self) -> usize {
        self.edges * self.kind.width()
    }

    fn pair_bits(self) -> usize {
        (self.source_bits + self.target_bits) as usize
    }

    /// There is a word to spare, so that any pair can be read from two.
    fn words(self) -> usize {
        self.weight_bytes().div_ceil(8) + self.edges * self.pair_bits() / 64 + 2
    }
}

impl Packed {
    pub fn new(EdgeBlock { sources, targets, weights }: &EdgeBlock) -> Self {
        let bits =
            |codes: &[u32], least: u32| bit_width(codes.iter().fold(0, |any, code| any | (code - least)));
        let least_source = sources.iter().copied().fold(u32::MAX, u32::min);
        let (source_bits, target_bits) = (bits(sources, least_source), bits(targets, 0));
        let shape =
            Shape { edges: sources.len(), least_source, source_bits, target_bits, kind: weights.kind() };
        let mut words = vec![0u64; shape.words()];
        let (head, pairs) = words.split_at_mut(shape.weight_bytes().div_ceil(8));
        bytemuck::cast_slice_mut(head)[..shape.weight_bytes()].copy_from_slice(weights.bytes());
        let (mut word, mut start) = (0, 0);
        for (&source, &target) in sources.iter().zip(&**targets) {
            let pair = u64::from(source - least_source) << target_bits | u64::from(target);
            let (both, end) =
                (u128::from(pair) << (start % 64) | u128::from(word), start + shape.pair_bits());
            pairs[start / 64] = both as u64;
            word = std::hint::select_unpredictable(end / 64 == start / 64, both as u64, (both >> 64) as u64);
            start = end;
        }
        pairs[start / 64] = word;
        Self { shape, words: words.into() }
    }

    pub fn bytes(&self) -> u64 {
        size_of_val(&*self.words) as u64
    }

    pub fn unpack(self) -> Result<EdgeBlock> {
        let Self { shape, words } = self;
        let pairs = &words[shape.weight_bytes().div_ceil(8)..];
        let (mut sources, mut targets) = (vec![0; shape.edges], vec![0; shape.edges]);
        let low = |bits: u64, count: u32| (bits & ((1 << count) - 1)) as u32;
        for (edge, (source, target)) in sources.iter_mut().zip(&mut targets).enumerate() {
            let start = edge * shape.pair_bits();
            let both = u128::from(pairs[start / 64 + 1]) << 64 | u128::from(pairs[start / 64]);
            let pair = (both >> (start % 64)) as u64;
            *source = shape.least_source + low(pair >> shape.target_bits, shape.source_bits);
            *target = low(pair, shape.target_bits);
        }
        let bytes = words.regroup::<u8>().map(|bytes| bytes.slice(0..shape.weight_bytes()));
        let weights = bytes.and_then(|bytes| Weights::from_bytes(shape.kind, &bytes));
        let weights = weights.ok_or_else(|| Error::internal("misaligned weights"))?;
        Ok(EdgeBlock { sources: sources.into(), targets: targets.into(), weights })
    }

    /// Adds the block to the end of `file`.
    pub fn spill(&self, file: Arc<Mutex<File>>, workspace: &Workspace) -> Result<Page> {
        let append = |file: &mut File| {
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(bytemuck::cast_slice(&self.words)).map(|()| offset)
        };
        let offset = append(&mut lock(&file)).map_err(|error| workspace.disk_error(error))?;
        Ok(Page { shape: self.shape, file, offset })
    }
}

impl Page {
    pub fn read(self) -> Result<EdgeBlock> {
        let mut words = vec![0u64; self.shape.words()];
        {
            let mut file = lock(&self.file);
            file.seek(SeekFrom::Start(self.offset))?;
            file.read_exact(bytemuck::cast_slice_mut(&mut words))?;
        }
        Packed { shape: self.shape, words: words.into() }.unpack()
    }
}

pub(super) fn bit_width(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_of_every_width_come_back() {
        for (source_bits, target_bits) in (0..=32).flat_map(|bits| [(bits, 0), (bits, 13), (32, bits)]) {
            let codes = |bits: u32| {
                (0..70u32).map(|at| at.wrapping_mul(0x9e37_79b1).unbounded_shr(32 - bits)).collect()
            };
            let weights = Weights::U8((0..70).collect());
            let block = EdgeBlock { sources: codes(source_bits), targets: codes(target_bits), weights };
            let again = Packed::new(&block).unpack().unwrap();
            assert_eq!((&*again.sources, &*again.targets), (&*block.sources, &*block.targets));
            assert_eq!(again.weights.bytes(), block.weights.bytes());
        }
    }
}
