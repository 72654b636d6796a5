// Checked arithmetic on NUMBER.

// An unsigned integer that sorts as the number does.
fn key_NUMBER(a: NUMBER) -> BITS {
    return bitcast<BITS>(a) ^ SIGN_BIT;
}

fn from_key_NUMBER(key: BITS) -> NUMBER {
    return bitcast<NUMBER>(key ^ SIGN_BIT);
}

fn add_NUMBER(a: NUMBER, b: NUMBER) -> NUMBER {
    let sum = bitcast<NUMBER>(bitcast<BITS>(a) + bitcast<BITS>(b));
    ensure(((a ^ sum) & (b ^ sum)) >= 0);
    return sum;
}

fn subtract_NUMBER(a: NUMBER, b: NUMBER) -> NUMBER {
    let difference = bitcast<NUMBER>(bitcast<BITS>(a) - bitcast<BITS>(b));
    ensure(((a ^ b) & (a ^ difference)) >= 0);
    return difference;
}

fn multiply_NUMBER(a: NUMBER, b: NUMBER) -> NUMBER {
    let product = bitcast<NUMBER>(bitcast<BITS>(a) * bitcast<BITS>(b));
    if b != 0 {
        ensure(divide_NUMBER(product, b) == a);
    }
    return product;
}

fn divide_NUMBER(a: NUMBER, b: NUMBER) -> NUMBER {
    ensure(b != 0 && (b != -1 || bitcast<BITS>(a) != SIGN_BIT));
    return a / b;
}

// Vulkan leaves the remainder of a negative number undefined.
fn remainder_NUMBER(a: NUMBER, b: NUMBER) -> NUMBER {
    return a - divide_NUMBER(a, b) * b;
}

fn floor_divide_NUMBER(a: NUMBER, b: NUMBER) -> NUMBER {
    return divide_NUMBER(a, b) - NUMBER(remainder_NUMBER(a, b) != 0 && (a ^ b) < 0);
}

fn floor_remainder_NUMBER(a: NUMBER, b: NUMBER) -> NUMBER {
    let rest = remainder_NUMBER(a, b);
    return select(rest, rest + b, rest != 0 && (a ^ b) < 0);
}

fn negate_NUMBER(a: NUMBER) -> NUMBER {
    return subtract_NUMBER(0, a);
}

fn abs_NUMBER(a: NUMBER) -> NUMBER {
    ensure(bitcast<BITS>(a) != SIGN_BIT);
    return abs(a);
}
