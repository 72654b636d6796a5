// WGSL's own casts to and from floats, where either type has 64 bits and the device lacks it.
// gpu/wgsl/soft.rs calls these by name. A cast to an integer truncates and saturates, and NaN gives zero.

fn soft_u64_to_f64(a: Halves) -> Halves {
    return soft_double(a, 0);
}

fn soft_i64_to_f64(a: Halves) -> Halves {
    return soft_u64_to_f64(soft_abs_i64(a)) | soft_sign(a);
}

fn soft_u32_to_f64(a: u32) -> Halves {
    return soft_u64_to_f64(soft_u32_to_u64(a));
}

fn soft_i32_to_f64(a: i32) -> Halves {
    return soft_i64_to_f64(soft_i32_to_u64(a));
}

fn soft_bool_to_f64(a: bool) -> Halves {
    return soft_u32_to_f64(u32(a));
}

fn soft_f32_to_f64(a: f32) -> Halves {
    let bits = bitcast<u32>(a);
    let field = (bits >> 23u) & 0xffu;
    let fraction = bits & 0x7fffffu;
    let finite = soft_double(Halves(fraction | (min(field, 1u) << 23u), 0u), i32(max(field, 1u)) - 150);
    let special = select(SOFT_INFINITY, SOFT_NAN, fraction != 0u);
    return select(finite, special, field == 0xffu) | Halves(0u, bits & SOFT_SIGN);
}

fn soft_f64_to_f32(a: Halves) -> f32 {
    let number = soft_float(soft_unpack(a), a);
    return bitcast<f32>(bitcast<u32>(number) | (u32(soft_is_nan(a)) << 22u));
}

fn soft_u64_to_f32(a: Halves) -> f32 {
    return soft_float(SoftParts(a, 0), Halves());
}

fn soft_i64_to_f32(a: Halves) -> f32 {
    return soft_float(SoftParts(soft_abs_i64(a), 0), a);
}

fn soft_f64_to_u64(a: Halves) -> Halves {
    let x = soft_unpack(a);
    if a.y >= SOFT_SIGN || soft_is_nan(a) {
        return Halves();
    }
    if x.exponent < 0 {
        return soft_from_quarters(soft_quarters(a), 0u);
    }
    return select(soft_scale(x.significand, x.exponent), ~Halves(), x.exponent > 11);
}

// The integer nearest to trunc(a), from -most - 1 to most.
fn soft_saturate(a: Halves, most: Halves) -> Halves {
    let limit = soft_add_u64(most, soft_bool_to_u64(a.y >= SOFT_SIGN));
    return soft_apply_sign(soft_min_u64(soft_f64_to_u64(soft_abs_f64(a)), limit), a);
}

fn soft_f64_to_i64(a: Halves) -> Halves {
    return soft_saturate(a, ~Halves(0u, SOFT_SIGN));
}

fn soft_f64_to_u32(a: Halves) -> u32 {
    return soft_min_u64(soft_f64_to_u64(a), Halves(~0u, 0u)).x;
}

fn soft_f64_to_i32(a: Halves) -> i32 {
    return soft_u64_to_i32(soft_saturate(a, Halves(~SOFT_SIGN, 0u)));
}

fn soft_f32_to_u64(a: f32) -> Halves {
    return soft_f64_to_u64(soft_f32_to_f64(a));
}

fn soft_f32_to_i64(a: f32) -> Halves {
    return soft_f64_to_i64(soft_f32_to_f64(a));
}
