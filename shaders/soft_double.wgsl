// WGSL's own operations on f64, for devices that lack it. gpu/wgsl/soft.rs calls these by name.
// They follow IEEE 754: results are rounded to the nearest, ties to even, and subnormals are kept.
// Drivers inline every call, so the common ones are kept free of branches.

const SOFT_INFINITY = Halves(0u, 0x7ff00000u);
const SOFT_NAN = Halves(0u, 0x7ff80000u);

// A magnitude, significand * 2^exponent. The lowest bit of an inexact one is set, and lies at least two
// places below any that rounding keeps.
struct SoftParts {
    significand: Halves,
    exponent: i32,
}

fn soft_sign(a: Halves) -> Halves {
    return Halves(0u, a.y & SOFT_SIGN);
}

fn soft_negate_f64(a: Halves) -> Halves {
    return a ^ Halves(0u, SOFT_SIGN);
}

fn soft_abs_f64(a: Halves) -> Halves {
    return a ^ soft_sign(a);
}

fn soft_is_zero(a: Halves) -> bool {
    return all(soft_abs_f64(a) == Halves());
}

fn soft_is_finite(a: Halves) -> bool {
    return soft_abs_f64(a).y < SOFT_INFINITY.y;
}

fn soft_is_nan(a: Halves) -> bool {
    return soft_less_u64(SOFT_INFINITY, soft_abs_f64(a));
}

fn soft_fields(a: Halves) -> SoftParts {
    let field = soft_abs_f64(a).y >> 20u;
    return SoftParts(Halves(a.x, (a.y & 0xfffffu) | (min(field, 1u) << 20u)), i32(max(field, 1u)) - 1075);
}

// The same, with 53 bits in a subnormal's significand too.
fn soft_unpack(a: Halves) -> SoftParts {
    let x = soft_fields(a);
    let missing = 53u - soft_bit_length(x.significand);
    return SoftParts(soft_shift_left_u64(x.significand, missing), x.exponent - i32(missing));
}

fn soft_mark_inexact(a: Halves, lost: Halves) -> Halves {
    return a | Halves(u32(any(lost != Halves())), 0u);
}

// a * 2^power, marked if that is not whole.
fn soft_scale(a: Halves, power: i32) -> Halves {
    // Shifts count modulo 64, so with a negative power this is what falls off the right.
    let left = soft_shift_left_u64(a, bitcast<u32>(power));
    let right = soft_mark_inexact(soft_shift_right_u64(a, bitcast<u32>(-power)), left);
    return select(select(left, right, power < 0), soft_mark_inexact(Halves(), a), power <= -64);
}

// A whole number from a count of quarters, after adding `bias` of them.
fn soft_from_quarters(quarters: Halves, bias: u32) -> Halves {
    return soft_shift_right_u64(soft_add_u64(quarters, Halves(bias, 0u)), 2u);
}

fn soft_nearest(quarters: Halves) -> Halves {
    return soft_from_quarters(quarters, 1u + ((quarters.x >> 2u) & 1u));
}

// The bits of the nearest float that has `digits` bits, and whose least subnormal is 2^least.
fn soft_pack(a: SoftParts, digits: u32, least: i32, infinity: Halves) -> Halves {
    let bits = soft_bit_length(a.significand);
    let last_place = select(max(a.exponent + i32(bits) - i32(digits), least), least, bits == 0u);
    let kept = soft_nearest(soft_scale(a.significand, a.exponent - last_place + 2));
    // The leading bit, and any carry from rounding, add themselves to the exponent's field.
    let field = soft_shift_left_u64(Halves(u32(min(last_place - least, 2046)), 0u), digits - 1u);
    return soft_min_u64(soft_add_u64(field, kept), infinity);
}

fn soft_double(significand: Halves, exponent: i32) -> Halves {
    return soft_pack(SoftParts(significand, exponent), 53u, -1074, SOFT_INFINITY);
}

fn soft_float(magnitude: SoftParts, sign_of: Halves) -> f32 {
    return bitcast<f32>(soft_pack(magnitude, 24u, -149, Halves(0x7f800000u, 0u)).x | soft_sign(sign_of).y);
}

// An i64 that sorts as the number does.
fn soft_key(a: Halves) -> Halves {
    return soft_apply_sign(soft_abs_f64(a), a);
}

fn soft_at_most_f64(a: Halves, b: Halves) -> bool {
    return soft_at_most_i64(soft_key(a), soft_key(b)) && !soft_is_nan(a) && !soft_is_nan(b);
}

fn soft_equal_f64(a: Halves, b: Halves) -> bool {
    return all(soft_key(a) == soft_key(b)) && !soft_is_nan(a);
}

fn soft_not_equal_f64(a: Halves, b: Halves) -> bool {
    return !soft_equal_f64(a, b);
}

fn soft_less_f64(a: Halves, b: Halves) -> bool {
    return soft_at_most_f64(a, b) && soft_not_equal_f64(a, b);
}

fn soft_min_f64(a: Halves, b: Halves) -> Halves {
    return select(a, b, soft_less_f64(b, a) || soft_is_nan(a));
}

fn soft_max_f64(a: Halves, b: Halves) -> Halves {
    return select(a, b, soft_less_f64(a, b) || soft_is_nan(a));
}

fn soft_add_f64(a: Halves, b: Halves) -> Halves {
    let is_b_larger = soft_less_u64(soft_abs_f64(a), soft_abs_f64(b));
    let larger = select(a, b, is_b_larger);
    let x = soft_fields(larger);
    let y = soft_fields(select(b, a, is_b_larger));
    let aligned = soft_apply_sign(soft_scale(y.significand, y.exponent - x.exponent + 3), a ^ b);
    let magnitude = soft_double(soft_add_u64(soft_shift_left_u64(x.significand, 3u), aligned), x.exponent - 3);
    let cancels = all(a == soft_negate_f64(b));
    let finite = select(magnitude | soft_sign(larger), Halves(), cancels);
    return select(select(larger, SOFT_NAN, cancels), finite, soft_is_finite(larger));
}

fn soft_subtract_f64(a: Halves, b: Halves) -> Halves {
    return soft_add_f64(a, soft_negate_f64(b));
}

fn soft_multiply_f64(a: Halves, b: Halves) -> Halves {
    let x = soft_unpack(a);
    let y = soft_unpack(b);
    // The upper 64 bits of the product of two 64-bit significands.
    let p = soft_shift_left_u64(x.significand, 11u);
    let q = soft_shift_left_u64(y.significand, 11u);
    let lowest = soft_multiply_add(p.x, q.x, 0u);
    let first = soft_multiply_add(p.y, q.x, lowest.y);
    let second = soft_multiply_add(p.x, q.y, first.x);
    let upper = soft_add_u64(soft_multiply_add(p.y, q.y, first.y), Halves(second.y, 0u));
    let product = soft_mark_inexact(upper, Halves(lowest.x, second.x));
    let finite = soft_double(product, x.exponent + y.exponent + 64 - 2 * 11);
    let is_undefined = any(vec4(soft_is_nan(a), soft_is_nan(b), soft_is_zero(a), soft_is_zero(b)));
    let special = select(SOFT_INFINITY, SOFT_NAN, is_undefined);
    return select(special, finite, soft_is_finite(a) & soft_is_finite(b)) | soft_sign(a ^ b);
}

// dividend * 2^56 / divisor, for two significands.
fn soft_quotient(dividend: Halves, divisor: Halves) -> Halves {
    // Floats and most counts are this short.
    if (divisor.x << 3u) == 0u {
        return soft_short_quotient(dividend, soft_shift_right_u64(divisor, 29u).x);
    }
    var quotient = Halves();
    var rest = dividend;
    for (var digit = 0u; digit <= 56u; digit++) {
        let fits = soft_at_most_u64(divisor, rest);
        quotient = soft_shift_left_u64(quotient, 1u) | soft_bool_to_u64(fits);
        rest = soft_shift_left_u64(select(rest, soft_subtract_u64(rest, divisor), fits), 1u);
    }
    return soft_mark_inexact(quotient, rest);
}

// The same by bytes, in 32 bits, for a divisor whose upper 24 bits are these and whose others are zeros.
fn soft_short_quotient(dividend: Halves, divisor: u32) -> Halves {
    var quotient = Halves();
    var rest = soft_shift_right_u64(dividend, 21u).x;
    var unread = dividend.x << 11u;
    for (var digit = 0u; digit < 7u; digit++) {
        quotient = soft_shift_left_u64(quotient, 8u) | Halves(rest / divisor, 0u);
        rest = ((rest % divisor) << 8u) | (unread >> 24u);
        unread <<= 8u;
    }
    return soft_mark_inexact(quotient, Halves(rest, 0u));
}

fn soft_divide_f64(a: Halves, b: Halves) -> Halves {
    let is_infinite = !soft_is_finite(a) || soft_is_zero(b);
    let is_zero = soft_is_zero(a) || !soft_is_finite(b);
    if is_infinite || is_zero {
        let is_undefined = soft_is_nan(a) || soft_is_nan(b) || (is_infinite && is_zero);
        return select(select(SOFT_INFINITY, Halves(), is_zero) | soft_sign(a ^ b), SOFT_NAN, is_undefined);
    }
    let x = soft_unpack(a);
    let y = soft_unpack(b);
    return soft_double(soft_quotient(x.significand, y.significand), x.exponent - y.exponent - 56) | soft_sign(a ^ b);
}

fn soft_sqrt_f64(a: Halves) -> Halves {
    if soft_is_zero(a) || a.y >= SOFT_INFINITY.y {
        return select(a, SOFT_NAN, a.y >= SOFT_SIGN && !soft_is_zero(a));
    }
    let x = soft_unpack(a);
    let odd = x.exponent & 1;
    // Each digit of the root takes two bits of the significand, which 58 zeros follow.
    var unread = soft_shift_left_u64(x.significand, u32(10 + odd));
    var root = Halves();
    var rest = Halves();
    for (var digit = 0u; digit < 56u; digit++) {
        rest = soft_shift_left_u64(rest, 2u) | Halves(unread.y >> 30u, 0u);
        unread = soft_shift_left_u64(unread, 2u);
        let trial = soft_shift_left_u64(root, 2u) | Halves(1u, 0u);
        let fits = soft_at_most_u64(trial, rest);
        root = soft_shift_left_u64(root, 1u) | soft_bool_to_u64(fits);
        rest = select(rest, soft_subtract_u64(rest, trial), fits);
    }
    return soft_double(soft_mark_inexact(root, rest), (x.exponent - odd - 58) / 2);
}

fn soft_quarters(a: Halves) -> Halves {
    let x = soft_unpack(a);
    return soft_scale(x.significand, x.exponent + 2);
}

// `magnitude` with the sign of `a`, unless that is too large to have a fraction.
fn soft_whole(a: Halves, magnitude: Halves) -> Halves {
    return select(soft_double(magnitude, 0) | soft_sign(a), a, soft_unpack(a).exponent >= 0);
}

fn soft_trunc_f64(a: Halves) -> Halves {
    return soft_whole(a, soft_from_quarters(soft_quarters(a), 0u));
}

fn soft_floor_f64(a: Halves) -> Halves {
    return soft_whole(a, soft_from_quarters(soft_quarters(a), select(0u, 3u, a.y >= SOFT_SIGN)));
}

fn soft_ceil_f64(a: Halves) -> Halves {
    return soft_negate_f64(soft_floor_f64(soft_negate_f64(a)));
}

fn soft_round_f64(a: Halves) -> Halves {
    return soft_whole(a, soft_nearest(soft_quarters(a)));
}
