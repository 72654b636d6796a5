//! A hash table from byte strings to codes, built for long streams of look-ups.

use std::hash::{BuildHasher, Hasher};
use std::hint::black_box;

use foldhash::fast::RandomState;

use crate::parallel::pieces;
use crate::storage::buffer::reserve_large;
use crate::storage::{Strings, zeroed_vec};

/// Open addressing over one arena, so that a look-up misses the cache twice at most.
pub(crate) struct KeyTable {
    /// Zero, or some bits of the hash above a key's *place*, which is its offset in `arena`.
    slots: Vec<u64>,
    /// For each key its length, its code, and then its bytes.
    arena: Vec<u8>,
    len: usize,
    hasher: RandomState,
}

const PLACE_BITS: u32 = 40;
const PLACE: u64 = (1 << PLACE_BITS) - 1;
const HEADER: usize = 8;
const TYPICAL_KEY: usize = 16;

/// How many keys are prefetched together, so that their cache misses overlap.
const GROUP: usize = 128;
const CACHED_BYTES: usize = 1 << 18;

impl KeyTable {
    pub fn new() -> Self {
        Self { slots: vec![0; 16], arena: Vec::new(), len: 0, hasher: RandomState::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots) + self.arena.len()
    }

    /// The code and the key at a place.
    #[inline]
    pub fn entry(&self, place: usize) -> (u32, &[u8]) {
        let header: [u32; 2] = bytemuck::pod_read_unaligned(&self.arena[place - HEADER..place]);
        (header[1], &self.arena[place..place + header[0] as usize])
    }

    pub fn keys_at(&self, places: impl Iterator<Item = usize>) -> Strings {
        let ranges: Vec<_> = places.map(|place| place..place + self.entry(place).1.len()).collect();
        Strings::excerpts(&self.arena, &ranges)
    }

    /// The places of all keys, oldest first.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.places_after(None)
    }

    /// The places of the keys that are newer than the one at `place`.
    pub fn places_after(&self, place: Option<usize>) -> impl Iterator<Item = usize> {
        let next = |place: Option<usize>| {
            let end = place.map_or(0, |place| place + self.entry(place).1.len());
            Some(end + HEADER).filter(|&next| next <= self.arena.len())
        };
        std::iter::successors(next(place), move |&place| next(Some(place)))
    }

    /// Calls `found` with the code of each key in turn, if it has one.
    pub fn find(&self, keys: &Strings, mut found: impl FnMut(Option<u32>)) {
        for group in pieces(0..keys.len(), GROUP) {
            let hashes = self.warm(group.clone().map(|index| keys.bytes(index)));
            group.zip(hashes).for_each(|(index, hash)| found(self.probe(keys.bytes(index), hash).ok()));
        }
    }

    /// Calls `found` with the index and code of each key. The unknown ones are numbered from `next` on.
    pub fn intern<K: AsRef<[u8]>>(
        &mut self,
        keys: usize,
        key: impl Fn(usize) -> K,
        next: &mut u32,
        mut found: impl FnMut(usize, u32),
    ) {
        for group in pieces(0..keys, GROUP) {
            while (self.len + group.len()) * 2 > self.slots.len() {
                self.grow();
            }
            for (index, hash) in group.clone().zip(self.warm(group.map(&key))) {
                let key = key(index);
                let code = self.probe(key.as_ref(), hash);
                found(index, code.unwrap_or_else(|empty| self.insert_at(empty, key.as_ref(), hash, next)));
            }
        }
    }

    pub fn insert(&mut self, key: &[u8], mut code: u32) {
        self.intern(1, |_| key, &mut code, |_, _| ());
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        hasher.finish()
    }

    /// Hashes a group, and prefetches what its look-ups will read. No branch depends on these loads, so they overlap.
    #[inline]
    fn warm(&self, keys: impl ExactSizeIterator<Item = impl AsRef<[u8]>>) -> [u64; GROUP] {
        let mut group = [0; GROUP];
        let hashes = &mut group[..keys.len()];
        keys.zip(&mut *hashes).for_each(|(key, hash)| *hash = self.hash(key.as_ref()));
        if self.bytes() <= CACHED_BYTES {
            return group;
        }
        let slot = |hash: &u64| self.slots[*hash as usize & (self.slots.len() - 1)];
        black_box(hashes.iter().fold(0, |seen, hash| seen ^ slot(hash)));
        let byte = |at: usize| self.arena.get(at).copied().unwrap_or(0);
        let ends = |place: usize| byte(place.wrapping_sub(HEADER)) ^ byte(place + TYPICAL_KEY);
        black_box(hashes.iter().fold(0, |seen, hash| seen ^ ends((slot(hash) & PLACE) as usize)));
        group
    }

    /// The key's code, or else the empty slot where it belongs.
    #[inline(always)]
    fn probe(&self, key: &[u8], hash: u64) -> Result<u32, usize> {
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        while self.slots[index] != 0 {
            if (self.slots[index] ^ hash) & !PLACE == 0 {
                let (code, known) = self.entry((self.slots[index] & PLACE) as usize);
                if is_same(known, key) {
                    return Ok(code);
                }
            }
            index = (index + 1) & mask;
        }
        Err(index)
    }

    #[cold]
    fn insert_at(&mut self, index: usize, key: &[u8], hash: u64, next: &mut u32) -> u32 {
        let code = std::mem::replace(next, *next + 1);
        reserve_large(&mut self.arena, HEADER + key.len());
        self.arena.extend_from_slice(bytemuck::bytes_of(&[key.len() as u32, code]));
        self.slots[index] = hash & !PLACE | self.arena.len() as u64;
        self.arena.extend_from_slice(key);
        self.len += 1;
        code
    }

    fn grow(&mut self) {
        let mask = std::mem::take(&mut self.slots).len() * 2 - 1;
        let mut slots: Vec<u64> = zeroed_vec(mask + 1);
        for place in self.places() {
            let hash = self.hash(self.entry(place).1);
            let mut index = hash as usize & mask;
            while slots[index] != 0 {
                index = (index + 1) & mask;
            }
            slots[index] = hash & !PLACE | place as u64;
        }
        self.slots = slots;
    }
}

/// Equality that spares short keys the call to `memcmp`.
#[inline(always)]
pub(super) fn is_same(a: &[u8], b: &[u8]) -> bool {
    fn ends_agree<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            1 => a[0] == b[0],
            2..4 => ends_agree::<2>(a, b),
            4..8 => ends_agree::<4>(a, b),
            8..=16 => ends_agree::<8>(a, b),
            17..=32 => ends_agree::<16>(a, b),
            _ => a == b,
        }
}
