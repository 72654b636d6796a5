// Arithmetic on floats. Devices may take a subnormal float for zero, and divide and take roots only
// approximately, so whatever that could change is worked out in doubles.

// Below 2^-100, or NaN.
fn is_doubtful(result: f32) -> bool {
    let magnitude = bitcast<u32>(result) & ~SIGN_BIT;
    return magnitude < (27u << 23u) || magnitude > INFINITY_BITS;
}

fn add_f32(a: f32, b: f32) -> f32 {
    if is_doubtful(a + b) {
        return narrow_to_f32(widen_f32(a) + widen_f32(b));
    }
    return a + b;
}

fn subtract_f32(a: f32, b: f32) -> f32 {
    return add_f32(a, negate_f32(b));
}

fn multiply_f32(a: f32, b: f32) -> f32 {
    if is_doubtful(a * b) {
        return narrow_to_f32(widen_f32(a) * widen_f32(b));
    }
    return rounded_f32(a * b);
}

fn divide_f32(a: f32, b: f32) -> f32 {
    return narrow_to_f32(widen_f32(a) / widen_f32(b));
}

fn sqrt_f32(a: f32) -> f32 {
    return narrow_to_f32(sqrt(widen_f32(a)));
}
