// What floats and doubles share. It works on bits, as drivers may assume that no value is special.

fn is_finite_NUMBER(a: NUMBER) -> bool {
    return (bitcast<BITS>(a) & ~SIGN_BIT) < INFINITY_BITS;
}

// An unsigned integer that sorts as the number does: the zeros are equal, and NaN is greatest.
fn key_NUMBER(a: NUMBER) -> BITS {
    let bits = bitcast<BITS>(a);
    let magnitude = bits & ~SIGN_BIT;
    if magnitude > INFINITY_BITS {
        return SIGN_BIT | INFINITY_BITS | (INFINITY_BITS >> 1u);
    }
    return select(SIGN_BIT | magnitude, ~bits, bits > SIGN_BIT);
}

// The same, except that NaN is least.
fn low_key_NUMBER(a: NUMBER) -> BITS {
    return select(key_NUMBER(a), BITS(1u), (bitcast<BITS>(a) & ~SIGN_BIT) > INFINITY_BITS);
}

fn from_key_NUMBER(key: BITS) -> NUMBER {
    return bitcast<NUMBER>(select(~key, key ^ SIGN_BIT, key >= SIGN_BIT));
}

fn negate_NUMBER(a: NUMBER) -> NUMBER {
    return bitcast<NUMBER>(bitcast<BITS>(a) ^ SIGN_BIT);
}

fn abs_NUMBER(a: NUMBER) -> NUMBER {
    return bitcast<NUMBER>(bitcast<BITS>(a) & ~SIGN_BIT);
}

// The driver cannot see that this changes nothing, so it cannot fuse a product with a later addition.
fn rounded_NUMBER(a: NUMBER) -> NUMBER {
    return bitcast<NUMBER>(bitcast<BITS>(a) | BITS(uniforms.zero));
}
