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

    /// The entries end to end.
    pub fn all_bytes(&self) -> &[u8] {
        &self.bytes[self.segments.extent()]
    }

    /// All offsets are read before any text, so that the cache misses of each pass overlap.
    pub fn take(&self, rows: &[u32]) -> Self {
        Self::excerpts(
            &self.bytes,
            &rows.iter().map(|&row| self.segments.range(row as usize)).collect::<Vec<_>>(),
        )
    }

    /// An entry for each of these ranges of `bytes`.
    pub fn excerpts(bytes: &[u8], ranges: &[Range<usize>]) -> Self {
        let segments = Segments::from_lengths(ranges.iter().map(Range::len));
        let mut writer = Writer::new(segments.extent().len());
        ranges.iter().for_each(|range| writer.copy(bytes, range.clone()));
        Self { segments, bytes: writer.finish() }
    }

    /// For each row, its entries in all the `parts`, as one.
    pub fn concatenated(parts: &[&Self], rows: usize) -> Self {
        let length = |row| parts.iter().map(|part| part.segments.range(row).len()).sum();
        let segments = Segments::from_lengths((0..rows).map(length));
        let mut writer = Writer::new(segments.extent().len());
        for row in 0..rows {
            parts.iter().for_each(|part| writer.copy(&part.bytes, part.segments.range(row)));
        }
        Self { segments, bytes: writer.finish() }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self { segments: self.segments.slice(rows), bytes: self.bytes.clone() }
    }
}

/// Copies many byte ranges, mostly short ones, into a buffer whose length is known.
struct Writer {
    bytes: Vec<u8>,
    end: usize,
}

impl Writer {
    const SHORT: usize = 32;

    fn new(len: usize) -> Self {
        Self { bytes: zeroed_vec(len + Self::SHORT), end: 0 }
    }

    /// A copy of fixed size needs no call to `memcpy`. The next copy overwrites its excess.
    #[inline(always)]
    fn copy(&mut self, source: &[u8], range: Range<usize>) {
        let place = &mut self.bytes[self.end..];
        self.end += range.len();
        match source[range.start..].first_chunk::<{ Self::SHORT }>().filter(|_| range.len() <= Self::SHORT) {
            Some(chunk) => place[..Self::SHORT].copy_from_slice(chunk),
            None => place[..range.len()].copy_from_slice(&source[range]),
        }
    }

    fn finish(mut self) -> Buffer<u8> {
        self.bytes.truncate(self.end);
        self.bytes.into()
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
        Self::with_capacity(0, 0)
    }
}

impl StringsBuilder {
    pub fn with_capacity(entries: usize, bytes: usize) -> Self {
        let mut offsets = Vec::with_capacity(entries + 1);
        offsets.push(0);
        Self { offsets, bytes: Vec::with_capacity(bytes) }
    }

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
