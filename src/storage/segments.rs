//! Offsets that cut a flat array into consecutive lists.

use std::ops::Range;

use super::Buffer;

/// `len() + 1` ascending offsets. The first need not be zero, so slicing copies nothing.
#[derive(Clone, Debug)]
pub(crate) enum Segments {
    Narrow(Buffer<u32>),
    Wide(Buffer<u64>),
}

impl Segments {
    pub fn from_lengths(lengths: impl IntoIterator<Item = usize>) -> Self {
        let mut end = 0;
        let ends = lengths.into_iter().map(|length| {
            end += length as u64;
            end
        });
        Self::Wide(std::iter::once(0).chain(ends).collect())
    }

    /// `lists` lists of one length.
    pub fn even(lists: usize, length: usize) -> Self {
        Self::Wide((0..lists as u64 + 1).map(|list| list * length as u64).collect())
    }

    /// The same lengths, from offset 0.
    pub fn rebased(&self) -> Self {
        Self::from_lengths(self.ranges().map(|list| list.len()))
    }

    pub(super) fn wide(&self) -> Buffer<u64> {
        match self {
            Self::Narrow(offsets) => offsets.iter().map(|&offset| offset.into()).collect(),
            Self::Wide(offsets) => offsets.clone(),
        }
    }

    /// The number of lists.
    pub fn len(&self) -> usize {
        match self {
            Self::Narrow(offsets) => offsets.len() - 1,
            Self::Wide(offsets) => offsets.len() - 1,
        }
    }

    #[inline(always)]
    pub fn offset(&self, index: usize) -> usize {
        match self {
            Self::Narrow(offsets) => offsets[index] as usize,
            Self::Wide(offsets) => offsets[index] as usize,
        }
    }

    /// Where one list lies in the flat array.
    #[inline(always)]
    pub fn range(&self, index: usize) -> Range<usize> {
        self.offset(index)..self.offset(index + 1)
    }

    /// The list that holds a position of the flat array.
    pub fn list_at(&self, position: usize) -> usize {
        match self {
            Self::Narrow(offsets) => offsets[1..].partition_point(|&end| end as usize <= position),
            Self::Wide(offsets) => offsets[1..].partition_point(|&end| end as usize <= position),
        }
    }

    /// Where all the lists lie in the flat array.
    pub fn extent(&self) -> Range<usize> {
        self.offset(0)..self.offset(self.len())
    }

    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> + '_ {
        (0..self.len()).map(|index| self.range(index))
    }

    pub fn slice(&self, lists: Range<usize>) -> Self {
        match self {
            Self::Narrow(offsets) => Self::Narrow(offsets.slice(lists.start..lists.end + 1)),
            Self::Wide(offsets) => Self::Wide(offsets.slice(lists.start..lists.end + 1)),
        }
    }
}
