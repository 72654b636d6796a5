//! A borrowed set of vertices, in any of its forms.

use roaring::RoaringBitmap;
use wide::u32x16;

use crate::storage::Bitmap;

/// Bitmaps have 32-bit words, so that they can lie in one array with lists.
pub(super) const WORD: usize = 32;
/// The bits of a cache line.
pub(super) const LINE: usize = 512;

type Line = [u32; LINE / WORD];

#[derive(Clone, Copy)]
pub(super) enum Row<'a> {
    /// Unordered. Only the row of a given matrix may repeat a vertex.
    List(&'a [u32]),
    Roaring(&'a RoaringBitmap),
    /// A bit for every vertex, and how many are set.
    Dense(&'a [u32], usize),
}

/// A set of more than this many vertices is held as a dense bitmap. That takes up to four times
/// the room of a list, but a union of bitmaps goes hundreds of vertices at a time.
pub(super) fn longest_list(vertices: usize) -> usize {
    if vertices <= LINE { 0 } else { vertices / (4 * WORD) }
}

/// Padded to whole cache lines, so that no loop over a bitmap has a scalar remainder.
pub(super) fn empty_bitmap(vertices: usize) -> Vec<u32> {
    vec![0; vertices.next_multiple_of(LINE) / WORD]
}

#[inline(always)]
pub(super) fn contains(words: &[u32], vertex: u32) -> bool {
    words[vertex as usize / WORD] >> (vertex as usize % WORD) & 1 == 1
}

/// Tells whether the vertex is new.
#[inline(always)]
pub(super) fn insert(words: &mut [u32], vertex: u32) -> bool {
    let is_new = !contains(words, vertex);
    words[vertex as usize / WORD] |= 1 << (vertex as usize % WORD);
    is_new
}

/// Empties a bitmap whose members are all in `members`.
#[inline(always)]
pub(super) fn clear(words: &mut [u32], members: &[u32]) {
    members.iter().for_each(|&member| words[member as usize / WORD] = 0);
}

/// Empty words are skipped by a mask, where a branch on each would often be mispredicted.
#[inline(always)]
fn for_each_bit(index: usize, line: &Line, visit: &mut impl FnMut(u32)) {
    let empty = u32x16::from_array(*line).simd_eq(u32x16::splat(0)).to_bitmask();
    for word in Bitmap::ones((!(empty as u16)).into()) {
        for bit in Bitmap::ones(line[word as usize].into()) {
            visit((index * LINE) as u32 + word * WORD as u32 + bit);
        }
    }
}

impl<'a> Row<'a> {
    pub const EMPTY: Self = Self::List(&[]);

    #[inline(always)]
    pub fn dense(words: &'a [u32]) -> Self {
        Self::Dense(words, words.iter().map(|word| word.count_ones()).sum::<u32>() as usize)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::List(members) => members.len(),
            Self::Roaring(members) => members.len() as usize,
            Self::Dense(_, len) => len,
        }
    }

    /// Visits the members, in ascending order unless the row is a list.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(u32)) {
        match self {
            Self::List(members) => {
                for &member in members {
                    visit(member);
                }
            }
            Self::Roaring(members) => members.iter().for_each(visit),
            Self::Dense(words, _) => {
                for (index, line) in words.as_chunks().0.iter().enumerate() {
                    for_each_bit(index, line, &mut visit);
                }
            }
        }
    }

    /// Visits the members that are also in a bitmap.
    #[inline(always)]
    pub fn for_each_in(self, chosen: &[u32], mut visit: impl FnMut(u32)) {
        if let Self::Dense(words, _) = self {
            for (index, (line, chosen)) in words.as_chunks().0.iter().zip(chosen.as_chunks().0).enumerate() {
                let (line, chosen): (&Line, &Line) = (line, chosen);
                for_each_bit(index, &std::array::from_fn(|word| line[word] & chosen[word]), &mut visit);
            }
        } else {
            self.for_each(
                #[inline(always)]
                |member| {
                    if contains(chosen, member) {
                        visit(member);
                    }
                },
            );
        }
    }

    /// `list` has room for exactly the members.
    #[inline(always)]
    pub fn write(self, list: &mut [u32]) {
        let mut at = 0;
        match self {
            Self::List(members) => list.copy_from_slice(members),
            Self::Roaring(members) => list.iter_mut().zip(members).for_each(|(slot, member)| *slot = member),
            Self::Dense(words, _) => {
                for (index, &word) in words.iter().enumerate().filter(|(_, word)| **word != 0) {
                    for (byte, first) in
                        word.to_le_bytes().into_iter().zip((index as u32 * 4..).map(|byte| byte * 8))
                    {
                        let (members, count) = (BITS_OF_BYTE[usize::from(byte)], byte.count_ones() as usize);
                        let members = members.map(|bit| first + u32::from(bit));
                        // Writing all eight needs no branch on the count. The next byte overwrites the rest.
                        match list[at..].first_chunk_mut() {
                            Some(slots) => *slots = members,
                            None => list[at..at + count].copy_from_slice(&members[..count]),
                        }
                        at += count;
                    }
                }
            }
        }
    }
}

/// The positions of each byte's set bits, lowest first.
static BITS_OF_BYTE: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (byte, bit): (usize, usize) = (entry / 8, entry % 8);
        if byte >> bit & 1 == 1 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
        }
        entry += 1;
    }
    table
};
