// Packs an array of small whole numbers, of any type, into uniforms.bits bits each.

var<workgroup> group_bits: atomic<u32>;

// Bits are compared, so that negative numbers, negative zero and NaN all come out as too large.
fn whole_at(at: u32) -> u32 {
    let item = items(at);
    if bitcast<Bits>(item) >= bitcast<Bits>(Item(NOT_SMALL)) {
        return NOT_SMALL;
    }
    let whole = u32(item);
    return select(NOT_SMALL, whole, bitcast<Bits>(Item(whole)) == bitcast<Bits>(item));
}

@compute @workgroup_size(GROUP)
fn find_used_bits(thread: Thread) {
    if thread.lane == 0u {
        atomicStore(&group_bits, 0u);
    }
    workgroupBarrier();
    var used = 0u;
    for (var at = first_index(thread); at < uniforms.items && used < NOT_SMALL; at += STRIDE) {
        used |= whole_at(at);
    }
    atomicOr(&group_bits, used);
    workgroupBarrier();
    if thread.lane == 0u {
        used_bits_or(0u, atomicLoad(&group_bits));
    }
}

@compute @workgroup_size(GROUP)
fn pack_items(thread: Thread) {
    let per_word = 32u / uniforms.bits;
    for (var at = first_index(thread); at < groups_for(uniforms.items, per_word); at += STRIDE) {
        var word = 0u;
        for (var item = at * per_word; item < min((at + 1u) * per_word, uniforms.items); item++) {
            word |= u32(items(item)) << (item % per_word * uniforms.bits);
        }
        set_packed_items(at, word);
    }
}
