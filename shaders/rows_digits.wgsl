// Where the binary digits of a column of doubles lie. For each such column, `extents` has the place of the
// lowest digit, and the complement of the place above the highest. Place p is worth 2^(p - 1075).

const LEADING_DIGIT = 0x10000000000000lu;

struct Digits {
    // Without the zeros at its end.
    mantissa: u64,
    lowest: u32,
    end: u32,
}

fn has_digits(term: f64) -> bool {
    return (bitcast<u64>(term) << 1u) != 0lu;
}

fn digits_of(term: f64) -> Digits {
    let bits = bitcast<u64>(term);
    let exponent = u32(bits >> 52u) & 0x7ffu;
    // It is normal, and no partial sum can be infinite.
    ensure(exponent > 0u && exponent < 0x7ffu - 32u);
    let mantissa = (bits & (LEADING_DIGIT - 1lu)) | LEADING_DIGIT;
    let low = u32(mantissa);
    let zeros = select(countTrailingZeros(low), 32u + countTrailingZeros(u32(mantissa >> 32u)), low == 0u);
    return Digits(mantissa >> zeros, exponent + zeros, exponent + 53u);
}

fn lower_extent(at: u32, place: u32) {
    if place < extents(at) {
        extents_min(at, place);
    }
}

fn measure(column: u32, term: f64) {
    if has_digits(term) {
        let digits = digits_of(term);
        lower_extent(2u * column, digits.lowest);
        lower_extent(2u * column + 1u, ~digits.end);
    }
}
