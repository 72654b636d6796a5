// Between floats and doubles. A subnormal float goes by its bits, which count steps of 2^-149.

const SUBNORMAL_STEP = 1.401298464324817e-45lf;
const LEAST_NORMAL_BITS = 1u << 23u;

fn widen_f32(a: f32) -> f64 {
    let magnitude = bitcast<u32>(a) & ~SIGN_BIT;
    if magnitude == 0u || magnitude >= LEAST_NORMAL_BITS {
        return f64(a);
    }
    return f64(magnitude) * select(SUBNORMAL_STEP, -SUBNORMAL_STEP, magnitude != bitcast<u32>(a));
}

fn narrow_to_f32(a: f64) -> f32 {
    let steps = abs(a) * (1.0lf / SUBNORMAL_STEP);
    if steps < f64(LEAST_NORMAL_BITS) {
        return bitcast<f32>(u32(round(steps)) | (u32(bitcast<u64>(a) >> 32u) & SIGN_BIT));
    }
    return f32(a);
}
