//! The fast way through the commonest chunk: lines of two or three tidy numbers.
//!
//! It takes a chunk whole or not at all, and reports no errors: whatever it declines goes to
//! the general parser, which gives the same columns for whatever it accepts.

use crate::storage::Column;

/// Lines of `prefix`, two natural numbers and, if `weighted`, any number.
pub(super) fn edges(text: &[u8], prefix: &[u8], separators: [u8; 2], weighted: bool) -> Option<Vec<Column>> {
    const TYPICAL_LINE: usize = 12;
    let room = || Vec::with_capacity(text.len() / TYPICAL_LINE);
    let (mut sources, mut targets, mut weights) = (room(), room(), Weights::Whole(Vec::new()));
    let separator = |at: usize| text.get(at).is_some_and(|byte| separators.contains(byte)).then_some(at + 1);
    let mut at = 0;
    while at < text.len() {
        if !prefix.is_empty() && !text[at..].starts_with(prefix) {
            return None;
        }
        let (source, end) = natural(text, at + prefix.len())?;
        let (target, mut end) = natural(text, separator(end)?)?;
        sources.push(source);
        targets.push(target);
        if weighted {
            end = weights.read(text, separator(end)?)?;
        }
        at = match text[end..] {
            [b'\n', ..] => end + 1,
            [b'\r' | b' ', b'\n', ..] => end + 2,
            [] => end,
            _ => return None,
        };
    }
    let weights = match weights {
        Weights::Whole(weights) => Column::Long(weights.into()),
        Weights::Real(weights) => Column::Double(weights.into()),
    };
    Some(
        [Column::Long(sources.into()), Column::Long(targets.into())]
            .into_iter()
            .chain(weighted.then_some(weights))
            .collect(),
    )
}

enum Weights {
    Whole(Vec<i64>),
    Real(Vec<f64>),
}

impl Weights {
    /// Adds the number at `at`, and tells where it ends.
    #[inline(always)]
    fn read(&mut self, text: &[u8], at: usize) -> Option<usize> {
        if let Self::Whole(weights) = self
            && let Some((weight, end)) = natural(text, at)
            && !matches!(text.get(end), Some(b'.' | b'e' | b'E'))
        {
            weights.push(weight);
            return Some(end);
        }
        // Beyond this, only the general parser keeps an integer exact.
        const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let (weight, len) = fast_float2::parse_partial::<f64, _>(&text[at..]).ok()?;
        match self {
            Self::Whole(whole) => {
                *self = Self::Real(whole.iter().map(|&item| item as f64).chain([weight]).collect())
            }
            Self::Real(weights) => weights.push(weight),
        }
        (weight.abs() < EXACT).then_some(at + len)
    }
}

/// The plainly spelled number of up to 15 digits at `at`, and where it ends.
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
