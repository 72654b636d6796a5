//! A row that grows from round to round.

use roaring::RoaringBitmap;

use super::row::{self, Row, WORD};
use crate::kernel::simd::prefetch;

/// Up to this many candidates are each found by a linear scan. For more, the list is marked in a bitmap.
const MOST_SCANS: usize = 16;
/// A list becomes a roaring bitmap once it is longer than this, and many times longer than its candidates.
const LONGEST_SCANNED: usize = 1 << 10;
const MARKS_PER_CANDIDATE: usize = 32;

pub(super) enum Set {
    List(Vec<u32>),
    Roaring(Box<RoaringBitmap>),
    Dense(Box<[u32]>, u32),
}

impl Set {
    pub const EMPTY: Self = Self::List(Vec::new());

    #[inline(always)]
    pub fn row(&self) -> Row<'_> {
        match self {
            Self::List(members) => Row::List(members),
            Self::Roaring(members) => Row::Roaring(members),
            Self::Dense(words, len) => Row::Dense(words, *len as usize),
        }
    }

    /// A roaring bitmap is charged as a list, which is an upper bound.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        size_of::<u32>()
            * match self {
                Self::List(members) => members.capacity(),
                Self::Roaring(members) => members.len() as usize,
                Self::Dense(words, _) => words.len(),
            }
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        if let Self::List(members) = self {
            members.chunks(16).take(16).for_each(|line| prefetch(line.as_ptr()));
        }
    }

    /// Adds distinct candidates, and gives those that are new. `scratch` is a bitmap of zeros,
    /// and is left as one.
    #[inline(always)]
    pub fn insert_new<'a>(&mut self, candidates: Row, scratch: &mut [u32], new: &'a mut Vec<u32>) -> Row<'a> {
        self.make_room(candidates.len(), scratch.len());
        new.clear();
        match (self, candidates) {
            (Self::Dense(words, len), Row::Dense(candidates, _)) => {
                new.extend(words.iter_mut().zip(candidates).map(|(word, candidates)| {
                    let new = candidates & !*word;
                    *word |= new;
                    new
                }));
                let new = Row::dense(new);
                *len += new.len() as u32;
                return new;
            }
            (Self::Dense(words, len), _) => {
                keep(candidates, new, |candidate| row::insert(words, candidate));
                *len += new.len() as u32;
            }
            (Self::Roaring(members), _) => keep(candidates, new, |candidate| members.insert(candidate)),
            (Self::List(members), _) => {
                if candidates.len() <= MOST_SCANS {
                    let is_absent = |candidate| {
                        members.iter().fold(true, |absent, &member| absent & (member != candidate))
                    };
                    keep(candidates, new, is_absent);
                } else {
                    members.iter().for_each(|&member| _ = row::insert(scratch, member));
                    keep(candidates, new, |candidate| !row::contains(scratch, candidate));
                    row::clear(scratch, members);
                }
                members.extend_from_slice(new);
            }
        }
        Row::List(new)
    }

    /// Changes to the form that suits taking so many candidates.
    #[inline(always)]
    fn make_room(&mut self, candidates: usize, words: usize) {
        let len = self.row().len();
        match self {
            Self::Dense(..) => {}
            _ if len.max(candidates) > row::longest_list(words * WORD) => {
                let mut bitmap = vec![0; words].into_boxed_slice();
                self.row().for_each(|member| _ = row::insert(&mut bitmap, member));
                *self = Self::Dense(bitmap, len as u32);
            }
            Self::List(members) if len > LONGEST_SCANNED.max(candidates * MARKS_PER_CANDIDATE) => {
                members.sort_unstable();
                *self = Self::Roaring(Box::new(members.iter().collect()));
            }
            _ => {}
        }
    }
}

#[inline(always)]
fn keep(candidates: Row, kept: &mut Vec<u32>, mut is_new: impl FnMut(u32) -> bool) {
    kept.resize(candidates.len(), 0);
    let mut count = 0;
    candidates.for_each(
        #[inline(always)]
        |candidate| {
            kept[count] = candidate;
            count += usize::from(is_new(candidate));
        },
    );
    kept.truncate(count);
}
