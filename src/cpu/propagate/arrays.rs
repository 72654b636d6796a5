//! Vertex arrays and bitmaps that threads share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::cpu::parts::tabulate;
use crate::error::Result;
use crate::kernel::simd::Simd;
use crate::kernel::{Array, coded};
use crate::storage::Dictionary;

/// Enough vertices that a plain pass over them outweighs the cost of a task.
pub(super) const VERTICES_PER_TASK: usize = 1 << 16;
pub(super) const WORDS_PER_TASK: usize = VERTICES_PER_TASK / 64;

pub(super) fn filled(simd: Simd, len: usize, item: u32) -> Result<Vec<AtomicU32>> {
    tabulate(simd, len, |range| range.map(move |_| item)).map(shared)
}

/// Reuses the allocation as atomics.
pub(super) fn shared(array: Vec<u32>) -> Vec<AtomicU32> {
    array.into_iter().map(AtomicU32::new).collect()
}

/// Reuses the allocation as plain integers.
pub(super) fn unshared(array: Vec<AtomicU32>) -> Vec<u32> {
    array.into_iter().map(AtomicU32::into_inner).collect()
}

pub(super) fn parent_array(parents: Vec<AtomicU32>, ids: &Arc<Dictionary>) -> Array {
    coded(unshared(parents), ids, ids.ty()).into()
}

/// A set of vertices that threads change at once.
pub(super) struct SharedBitmap(pub Vec<AtomicU64>);

impl SharedBitmap {
    pub fn from_words(vertices: usize, word: impl Fn(usize) -> u64) -> Self {
        Self((0..vertices.div_ceil(64)).map(word).map(AtomicU64::new).collect())
    }

    #[inline(always)]
    pub fn contains(&self, vertex: u32) -> bool {
        self.0[vertex as usize / 64].load(Relaxed) >> (vertex % 64) & 1 == 1
    }

    /// Whether this call added the vertex.
    pub fn insert(&self, vertex: u32) -> bool {
        let bit = 1 << (vertex % 64);
        self.0[vertex as usize / 64].fetch_or(bit, Relaxed) & bit == 0
    }

    /// Whether this call removed the vertex.
    #[inline(always)]
    pub fn remove(&self, vertex: u32) -> bool {
        let bit = 1 << (vertex % 64);
        self.0[vertex as usize / 64].fetch_and(!bit, Relaxed) & bit != 0
    }

    /// As `remove`, but not atomic: only for use while no other thread writes.
    #[inline(always)]
    pub fn remove_alone(&self, vertex: u32) -> bool {
        let (word, bit) = (&self.0[vertex as usize / 64], 1 << (vertex % 64));
        let old = word.load(Relaxed);
        word.store(old & !bit, Relaxed);
        old & bit != 0
    }
}

/// Moves the items that `keep` accepts to the front, without a branch on its answer.
#[inline(always)]
pub(super) fn compact<T: Copy>(items: &mut [T], mut keep: impl FnMut(T) -> bool) -> &mut [T] {
    let mut kept = 0;
    for at in 0..items.len() {
        let item = items[at];
        items[kept] = item;
        kept += usize::from(keep(item));
    }
    &mut items[..kept]
}

/// A bit for each item that passes `test`.
#[inline(always)]
pub(super) fn mask<T: Copy>(items: &[T; 64], test: impl Fn(T) -> bool) -> u64 {
    let mut bytes = [0i8; 64];
    for (byte, &item) in bytes.iter_mut().zip(items) {
        *byte = -i8::from(test(item));
    }
    let quarters: [wide::i8x16; 4] = bytemuck::cast(bytes);
    quarters.iter().rfold(0, |mask, quarter| mask << 16 | u64::from(quarter.to_bitmask()))
}

/// The same for the first 64 items, or for all if there are fewer.
#[inline(always)]
pub(super) fn mask_of_first<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> u64 {
    match items.first_chunk() {
        Some(block) => mask(block, test),
        None => items.iter().rfold(0, |mask, &item| mask << 1 | u64::from(test(item))),
    }
}

/// The positions below `len` that `keep` accepts, found without a branch on its answer.
#[inline(always)]
pub(super) fn positions(len: usize, out: &mut Vec<u32>, mut keep: impl FnMut(usize) -> bool) -> &mut [u32] {
    out.resize(out.len().max(len), 0);
    let (out, mut kept) = (&mut out[..len], 0);
    for at in 0..len {
        out[kept] = at as u32;
        kept += usize::from(keep(at));
    }
    &mut out[..kept]
}
