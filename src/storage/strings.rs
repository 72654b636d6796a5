//! Columns of text or bytes.

use std::ops::Range;

use super::{Buffer, Segments, zeroed_vec};

/// Byte strings laid end to end. Byte order is code point order, so comparing never decodes.
#[derive(Clone, Debug)]
pub(crate) struct Strings {
    pub segments: Segments,
    pub bytes: Buffer<u8>,
}

impl Strings {
    /// Integers in decimal.
    pub fn spelling(integers: &[i64]) -> Self {
        let mut builder = StringsBuilder::default();
        integers.iter().for_each(|&integer| builder.push(itoa::Buffer::new().format(integer)));
        builder.finish()
    }

    pub fn len(&self) -> usize {
        self.segments.len()
    }

    #[inline]
    pub fn bytes(&self, index: usize) -> &[u8] {
        &self.bytes[self.segments.range(index)]
    }

    /// One entry of a text column. Readers refuse what is not UTF-8, so nothing is lost here.
    #[inline]
    pub fn text(&self, index: usize) -> &str {
        str::from_utf8(self.bytes(index)).unwrap_or_default()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.bytes(index))
    }

    /// All the places are read before any text, so that the cache misses of each pass overlap.
    pub fn take(&self, rows: &[u32]) -> Self {
        const SHORT: usize = 32;
        let ranges: Vec<_> = rows.iter().map(|&row| self.segments.range(row as usize)).collect();
        let segments = Segments::from_lengths(ranges.iter().map(Range::len));
        let (source, mut bytes, mut end) = (&*self.bytes, zeroed_vec(segments.extent().len() + SHORT), 0);
        for range in ranges {
            // A copy of fixed size needs no call, and what it spills is overwritten by the next.
            match source[range.start..].first_chunk::<SHORT>().filter(|_| range.len() <= SHORT) {
                Some(chunk) => bytes[end..end + SHORT].copy_from_slice(chunk),
                None => bytes[end..end + range.len()].copy_from_slice(&source[range.clone()]),
            }
            end += range.len();
        }
        bytes.truncate(end);
        Self { segments, bytes: bytes.into() }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self { segments: self.segments.slice(rows), bytes: self.bytes.clone() }
    }
}

impl<S: AsRef<[u8]>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(items: I) -> Self {
        let mut builder = StringsBuilder::default();
        items.into_iter().for_each(|item| builder.push(item));
        builder.finish()
    }
}

/// Collects [`Strings`] one at a time.
#[derive(Clone, Debug)]
pub(crate) struct StringsBuilder {
    offsets: Vec<u64>,
    bytes: Vec<u8>,
}

impl Default for StringsBuilder {
    fn default() -> Self {
        Self { offsets: vec![0], bytes: Vec::new() }
    }
}

impl StringsBuilder {
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn push(&mut self, item: impl AsRef<[u8]>) {
        self.bytes.extend_from_slice(item.as_ref());
        self.offsets.push(self.bytes.len() as u64);
    }

    pub fn finish(self) -> Strings {
        Strings { segments: Segments::Wide(self.offsets.into()), bytes: self.bytes.into() }
    }
}
