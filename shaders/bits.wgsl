// Operations on the bits of NUMBER. WGSL takes a shift modulo the width, where rules lose the bits that leave.

// A negative count goes the other way, and every count from the width on does the same.
fn distance_NUMBER(count: NUMBER) -> u32 {
    return u32(abs(max(min(count, NUMBER(WIDTH)), -NUMBER(WIDTH))));
}

fn left_NUMBER(a: NUMBER, places: u32) -> NUMBER {
    return select(bitcast<NUMBER>(bitcast<BITS>(a) << places), NUMBER(0), places == WIDTH);
}

fn right_NUMBER(a: NUMBER, places: u32) -> NUMBER {
    return a >> min(places, WIDTH - 1u);
}

fn shift_left_NUMBER(a: NUMBER, count: NUMBER) -> NUMBER {
    let places = distance_NUMBER(count);
    return select(left_NUMBER(a, places), right_NUMBER(a, places), count < 0);
}

fn shift_right_NUMBER(a: NUMBER, count: NUMBER) -> NUMBER {
    let places = distance_NUMBER(count);
    return select(right_NUMBER(a, places), left_NUMBER(a, places), count < 0);
}

fn shift_right_unsigned_NUMBER(a: NUMBER, count: NUMBER) -> NUMBER {
    let places = distance_NUMBER(count);
    let right = select(bitcast<NUMBER>(bitcast<BITS>(a) >> places), NUMBER(0), places == WIDTH);
    return select(right, left_NUMBER(a, places), count < 0);
}

fn count_ones_NUMBER(a: NUMBER) -> i32 {
    var ones = 0u;
    for (var first = 0u; first < WIDTH; first += 32u) {
        ones += countOneBits(u32(bitcast<BITS>(a) >> first));
    }
    return i32(ones);
}
