//! Sums of the hashes of edges, which do not depend on the edges' order or on who holds them.

use twox_hash::XxHash64;

use super::shuffle::weight_column;
use crate::error::Result;
use crate::parallel;
use crate::storage::Column;
use crate::storage::graph::{EdgeBlock, PendingBlock, Profile};

/// The sum for some edges, and for their reverses. The hash is keyed at random, so unless each edge has its reverse,
/// the two are equal with a chance near 2^-64.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Checksums {
    pub forward: u64,
    backward: u64,
}

impl Checksums {
    pub fn plus(self, other: Self) -> Self {
        Self {
            forward: self.forward.wrapping_add(other.forward),
            backward: self.backward.wrapping_add(other.backward),
        }
    }

    pub fn are_symmetric(self) -> bool {
        self.forward == self.backward
    }
}

pub(super) struct EdgeHasher {
    /// The hash of each id.
    ids: Vec<u64>,
    /// Of the whole graph's weights, so that all workers hash them in one type.
    profile: Profile,
    seed: u64,
}

impl EdgeHasher {
    pub fn new(ids: &Column, profile: Profile, seed: u64) -> Self {
        let hash = |row| match ids {
            Column::String(ids) => XxHash64::oneshot(seed, ids.bytes(row)),
            _ => XxHash64::oneshot(seed, &ids.value(row).as_i64().unwrap_or(0).to_le_bytes()),
        };
        Self { ids: (0..ids.len()).map(hash).collect(), profile, seed }
    }

    pub fn sum(&self, block: &EdgeBlock) -> Checksums {
        let weights = weight_column(block, self.profile);
        let edge = |(row, (&source, &target)): (usize, (&u32, &u32))| {
            let weight = match &weights {
                Some(Column::Long(weights)) => weights[row] as u64,
                Some(Column::Double(weights)) => (weights[row] + 0.0).to_bits(),
                _ => 0,
            };
            let hash = |from: u32, to: u32| {
                let words = [self.ids[from as usize], self.ids[to as usize], weight];
                XxHash64::oneshot(self.seed, bytemuck::bytes_of(&words))
            };
            Checksums { forward: hash(source, target), backward: hash(target, source) }
        };
        block
            .sources
            .iter()
            .zip(&*block.targets)
            .enumerate()
            .map(edge)
            .fold(Checksums::default(), Checksums::plus)
    }

    pub fn sum_all(&self, blocks: Vec<PendingBlock>) -> Result<Checksums> {
        let sums = parallel::try_map(blocks, |block| block().map(|block| self.sum(&block)))?;
        Ok(sums.into_iter().fold(Checksums::default(), Checksums::plus))
    }
}
