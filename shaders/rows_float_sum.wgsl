// Sums of doubles in fixed point, whose unit is the column's lowest digit. A fifth cell counts the terms.
//
// The CPU adds up the rounding errors of a sum beside it. If n terms span d digits, those errors fit
// d + 2 log2(n) - 53 digits. Where a double has that many, the CPU's result is the exact sum, rounded once,
// and so is this one. Elsewhere it depends on the order of the terms, and is left to the CPU.

const MOST_DIGITS = 105u;

fn shifted(wide: vec4<u32>, places: u32) -> vec4<u32> {
    var words = wide;
    for (var moved = 0u; moved < min(places / 32u, 4u); moved++) {
        words = vec4(0u, words.xyz);
    }
    let bits = places % 32u;
    return (words << vec4(bits)) | ((vec4(0u, words.xyz) >> vec4(1u)) >> vec4(31u - bits));
}

fn negated(wide: vec4<u32>) -> vec4<u32> {
    let carries = vec4(true, wide.x == 0u, (wide.x | wide.y) == 0u, (wide.x | wide.y | wide.z) == 0u);
    return ~wide + vec4<u32>(carries);
}

fn add_fraction(cell: u32, column: u32, term: f64) {
    if has_digits(term) {
        let digits = digits_of(term);
        let mantissa = vec4(u32(digits.mantissa), u32(digits.mantissa >> 32u), 0u, 0u);
        let wide = shifted(mantissa, digits.lowest - extents(2u * column));
        add_wide(cell, select(wide, negated(wide), bitcast<i64>(term) < 0));
        cells_add(cell + 4u, 1u);
    }
}

fn fraction_total(cell: u32, column: u32) -> f64 {
    let terms = cells(cell + 4u);
    let lowest = extents(2u * column);
    let span = ~extents(2u * column + 1u) - lowest;
    ensure(terms == 0u || span + 2u * (32u - countLeadingZeros(terms - 1u)) <= MOST_DIGITS);

    let total = wide_total(cell);
    if all(total == vec4(0u)) {
        return bitcast<f64>(u64(total.x));
    }
    let sign = total.w >> 31u;
    let magnitude = select(total, negated(total), sign != 0u);
    var top = 0u;
    for (var limb = 0u; limb < 4u; limb++) {
        top = select(top, 32u * limb + firstLeadingBit(magnitude[limb]), magnitude[limb] != 0u);
    }
    ensure(lowest + top > 52u);

    // To the nearest, and a tie to the even one. The leading digit and any carry add to the exponent.
    let aligned = shifted(magnitude, 127u - top);
    let mantissa = ((u64(aligned.w) << 32u) | u64(aligned.z)) >> 11u;
    let breaks_tie = u32((aligned.x | aligned.y) != 0u) | (u32(mantissa) & 1u);
    let rounds_up = ((aligned.z & 0x7ffu) | breaks_tie) > 0x400u;
    let head = u64((sign << 11u) | (lowest + top - 53u)) << 52u;
    return bitcast<f64>(head + mantissa + u64(u32(rounds_up)));
}
