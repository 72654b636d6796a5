//! Searching and reading short stretches of text, many bytes at a time.

use wide::u8x16;

/// Where the first of `marks` is from `at` on, or else the end. Unlike `memchr`, it costs no call.
#[inline(always)]
pub(super) fn find<const N: usize>(text: &[u8], mut at: usize, marks: [u8; N]) -> usize {
    while let Some(&block) = text[at..].first_chunk() {
        let block = u8x16::from_array(block);
        let hits = marks.iter().fold(u8x16::splat(0), |hits, &mark| hits | block.simd_eq(u8x16::splat(mark)));
        match hits.to_bitmask() {
            0 => at += size_of::<u8x16>(),
            hits => return at + hits.trailing_zeros() as usize,
        }
    }
    at + text[at..].iter().take_while(|byte| !marks.contains(byte)).count()
}

/// The plainly spelled integer of up to 15 digits at `at`, and where it ends.
#[inline(always)]
pub(super) fn integer(text: &[u8], at: usize) -> Option<(i64, usize)> {
    if let found @ Some(_) = natural(text, at) {
        return found;
    }
    match text[at..] {
        [b'-', b'1'..=b'9', ..] => natural(text, at + 1).map(|(size, end)| (-size, end)),
        _ => None,
    }
}

/// The digits at `at` around a point, if they are at most 18: their value, how many follow the point, and where they end.
#[inline]
pub(super) fn decimal(text: &[u8], at: usize) -> Option<(i64, usize, usize)> {
    let is_negative = text.get(at) == Some(&b'-');
    let start = at + usize::from(is_negative);
    let (whole, point) = natural(text, start)?;
    let (fraction, places) =
        if text.get(point) == Some(&b'.') { leading_digits(word_at(text, point + 1)) } else { (0, 0) };
    let size = (point - start + places <= 18).then(|| whole * 10_i64.pow(places as u32) + fraction as i64)?;
    Some((if is_negative { -size } else { size }, places, point + places + usize::from(places > 0)))
}

#[inline(always)]
fn natural(text: &[u8], at: usize) -> Option<(i64, usize)> {
    const POWERS: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
    let word = word_at(text, at);
    let (mut value, mut len) = leading_digits(word);
    if len == 8 {
        let (rest, more) = leading_digits(word_at(text, at + 8));
        (value, len) = (value * POWERS.get(more)? + rest, 8 + more);
    }
    let has_leading_zero = word as u8 == b'0' && len > 1;
    (len > 0 && !has_leading_zero).then_some((value as i64, at + len))
}

/// The eight bytes at `at`, with zeros past the end.
#[inline(always)]
fn word_at(text: &[u8], at: usize) -> u64 {
    match text[at..].first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => text[at..].iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// The value and count of the digits that start a word, all eight bytes at once.
#[inline(always)]
fn leading_digits(word: u64) -> (u64, usize) {
    const ONES: u64 = u64::MAX / 0xff;
    let digits = word ^ (ONES * u64::from(b'0'));
    let above_nine = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    let len = above_nine.trailing_zeros() / 8;
    let aligned = digits.unbounded_shl(64 - 8 * len);
    let pairs = (aligned.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, len as usize)
}
