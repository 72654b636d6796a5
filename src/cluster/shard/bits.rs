//! Runs of bits at any position in a bitmap's words.

use crate::storage::Bitmap;

pub(in crate::cluster) const WORD: usize = u64::BITS as usize;

#[inline(always)]
pub(in crate::cluster) fn low_bits(count: usize) -> u64 {
    u64::MAX.checked_shr((WORD - count) as u32).unwrap_or(0)
}

/// `count` bits from position `at` on. Those beyond the words are zero.
#[inline(always)]
pub(in crate::cluster) fn read_bits(words: &[u64], at: usize, count: usize) -> u64 {
    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    ((word(at / WORD + 1) << WORD | word(at / WORD)) >> (at % WORD)) as u64 & low_bits(count)
}

/// Sets bits from position `at` on.
#[inline(always)]
pub(in crate::cluster) fn add_bits(words: &mut [u64], at: usize, bits: u64) {
    let wide = u128::from(bits) << (at % WORD);
    for (word, bits) in words.iter_mut().skip(at / WORD).zip([wide as u64, (wide >> WORD) as u64]) {
        *word |= bits;
    }
}

/// The bits that `mask` selects, side by side.
#[inline(always)]
pub(in crate::cluster) fn extract_bits(bits: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("bmi2") {
        // SAFETY: the processor has the instruction.
        return unsafe { std::arch::x86_64::_pext_u64(bits, mask) };
    }
    extract_portably(bits, mask)
}

/// Undoes [`extract_bits`].
#[inline(always)]
pub(in crate::cluster) fn deposit_bits(packed: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("bmi2") {
        // SAFETY: the processor has the instruction.
        return unsafe { std::arch::x86_64::_pdep_u64(packed, mask) };
    }
    deposit_portably(packed, mask)
}

fn extract_portably(bits: u64, mask: u64) -> u64 {
    Bitmap::ones(bits & mask)
        .fold(0, |packed, bit| packed | 1 << (mask & low_bits(bit as usize)).count_ones())
}

fn deposit_portably(packed: u64, mask: u64) -> u64 {
    let places = Bitmap::ones(mask).zip(0..u64::BITS - packed.leading_zeros());
    places.fold(0, |bits, (bit, at)| bits | (packed >> at & 1) << bit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_pack_and_unpack_alike() {
        let words = [0, 1, 1 << 63, u64::MAX, 0x9e37_79b9_7f4a_7c15, 0x0123_4567_89ab_cdef];
        for (bits, mask) in words.into_iter().flat_map(|bits| words.map(|mask| (bits, mask))) {
            let packed = extract_bits(bits, mask);
            assert_eq!(extract_portably(bits, mask), packed);
            assert_eq!([deposit_bits(packed, mask), deposit_portably(packed, mask)], [bits & mask; 2]);
        }
    }
}
