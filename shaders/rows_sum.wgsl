// Exact sums. A total is a 128-bit integer in four cells, lowest first, so the order of its terms cannot show.

fn add_wide(cell: u32, wide: vec4<u32>) {
    var carry = 0u;
    for (var limb = 0u; limb < 4u; limb++) {
        let added = wide[limb] + carry;
        if added != 0u {
            carry = u32(cells_add(cell + limb, added) > ~added);
        }
    }
}

fn wide_total(cell: u32) -> vec4<u32> {
    return vec4(cells(cell), cells(cell + 1u), cells(cell + 2u), cells(cell + 3u));
}

fn add_whole(cell: u32, term: i64) {
    let bits = bitcast<u64>(term);
    let sign = select(0u, ~0u, term < 0);
    add_wide(cell, vec4(u32(bits), u32(bits >> 32u), sign, sign));
}

// It must fit this many words.
fn whole_total(cell: u32, words: u32) -> i64 {
    let total = wide_total(cell);
    let sign = select(0u, ~0u, total[words - 1u] >> 31u != 0u);
    for (var limb = words; limb < 4u; limb++) {
        ensure(total[limb] == sign);
    }
    return bitcast<i64>(u64(total.x) | (u64(total.y) << 32u));
}
