// WGSL's own operations on u64 and i64, for devices that lack them. gpu/wgsl/soft.rs calls these by name.
// Where the sign makes no difference, only the one for u64 is here.

// The low half and the high half, as they lie in memory.
alias Halves = vec2<u32>;

const SOFT_SIGN = 1u << 31u;

fn soft_equal_u64(a: Halves, b: Halves) -> bool {
    return all(a == b);
}

fn soft_not_equal_u64(a: Halves, b: Halves) -> bool {
    return any(a != b);
}

fn soft_less_u64(a: Halves, b: Halves) -> bool {
    return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

fn soft_less_i64(a: Halves, b: Halves) -> bool {
    return soft_less_u64(a ^ Halves(0u, SOFT_SIGN), b ^ Halves(0u, SOFT_SIGN));
}

fn soft_at_most_u64(a: Halves, b: Halves) -> bool {
    return !soft_less_u64(b, a);
}

fn soft_at_most_i64(a: Halves, b: Halves) -> bool {
    return !soft_less_i64(b, a);
}

fn soft_min_u64(a: Halves, b: Halves) -> Halves {
    return select(a, b, soft_less_u64(b, a));
}

fn soft_min_i64(a: Halves, b: Halves) -> Halves {
    return select(a, b, soft_less_i64(b, a));
}

fn soft_max_u64(a: Halves, b: Halves) -> Halves {
    return select(a, b, soft_less_u64(a, b));
}

fn soft_max_i64(a: Halves, b: Halves) -> Halves {
    return select(a, b, soft_less_i64(a, b));
}

fn soft_shift_left_u64(a: Halves, places: u32) -> Halves {
    let within = places % 32u;
    let shifted = Halves(a.x << within, (a.y << within) | (a.x >> 1u >> (31u - within)));
    return select(shifted, Halves(0u, shifted.x), (places & 32u) != 0u);
}

fn soft_shift_right_u64(a: Halves, places: u32) -> Halves {
    let within = places % 32u;
    let shifted = Halves((a.x >> within) | (a.y << 1u << (31u - within)), a.y >> within);
    return select(shifted, Halves(shifted.y, 0u), (places & 32u) != 0u);
}

fn soft_shift_right_i64(a: Halves, places: u32) -> Halves {
    let signs = Halves(select(0u, ~0u, a.y >= SOFT_SIGN));
    return soft_shift_right_u64(a ^ signs, places) ^ signs;
}

fn soft_bit_length(a: Halves) -> u32 {
    return select(32u - countLeadingZeros(a.x), 64u - countLeadingZeros(a.y), a.y != 0u);
}

fn soft_add_u64(a: Halves, b: Halves) -> Halves {
    let low = a.x + b.x;
    return Halves(low, a.y + b.y + u32(low < a.x));
}

fn soft_subtract_u64(a: Halves, b: Halves) -> Halves {
    return Halves(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn soft_negate_i64(a: Halves) -> Halves {
    return soft_subtract_u64(Halves(), a);
}

// Negates `a` if the top bit of `sign_of` is set.
fn soft_apply_sign(a: Halves, sign_of: Halves) -> Halves {
    return select(a, soft_negate_i64(a), sign_of.y >= SOFT_SIGN);
}

fn soft_abs_i64(a: Halves) -> Halves {
    return soft_apply_sign(a, a);
}

// a * b + c, which cannot overflow. WGSL has no high half of a product, so this multiplies 16 bits at a time.
fn soft_multiply_add(a: u32, b: u32, c: u32) -> Halves {
    let lower = (a & 0xffffu) * (b & 0xffffu);
    let first = (a >> 16u) * (b & 0xffffu) + (lower >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    let high = (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);
    return soft_add_u64(Halves(a * b, high), Halves(c, 0u));
}

fn soft_multiply_u64(a: Halves, b: Halves) -> Halves {
    return soft_multiply_add(a.x, b.x, 0u) + Halves(0u, a.x * b.y + a.y * b.x);
}

fn soft_divide_u64(a: Halves, b: Halves) -> Halves {
    if (a.y | b.y) == 0u {
        return Halves(a.x / b.x, 0u);
    }
    var quotient = Halves();
    var rest = a;
    for (var place = i32(soft_bit_length(a)) - i32(soft_bit_length(b)); place >= 0; place--) {
        let multiple = soft_shift_left_u64(b, u32(place));
        quotient = soft_shift_left_u64(quotient, 1u);
        if soft_at_most_u64(multiple, rest) {
            rest = soft_subtract_u64(rest, multiple);
            quotient.x |= 1u;
        }
    }
    return quotient;
}

fn soft_divide_i64(a: Halves, b: Halves) -> Halves {
    return soft_apply_sign(soft_divide_u64(soft_abs_i64(a), soft_abs_i64(b)), a ^ b);
}

fn soft_remainder_u64(a: Halves, b: Halves) -> Halves {
    return soft_subtract_u64(a, soft_multiply_u64(soft_divide_u64(a, b), b));
}

fn soft_remainder_i64(a: Halves, b: Halves) -> Halves {
    return soft_subtract_u64(a, soft_multiply_u64(soft_divide_i64(a, b), b));
}

fn soft_bool_to_u64(a: bool) -> Halves {
    return Halves(u32(a), 0u);
}

fn soft_u32_to_u64(a: u32) -> Halves {
    return Halves(a, 0u);
}

fn soft_i32_to_u64(a: i32) -> Halves {
    return bitcast<Halves>(vec2(a, a >> 31u));
}

fn soft_u64_to_bool(a: Halves) -> bool {
    return any(a != Halves());
}

fn soft_u64_to_u32(a: Halves) -> u32 {
    return a.x;
}

fn soft_u64_to_i32(a: Halves) -> i32 {
    return bitcast<i32>(a.x);
}

fn soft_same(a: Halves) -> Halves {
    return a;
}
