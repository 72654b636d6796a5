var<workgroup> lane_bits: array<u32, GROUP>;

// Gathers a bit from each of 32 neighbouring lanes into a word, which the first of them gets.
// The whole group must call it together.
fn pack_bits(bit: bool, lane: u32) -> u32 {
    var bits = select(0u, bit_of(lane), bit);
    for (var stride = 1u; stride < min(SUBGROUP, 32u); stride *= 2u) {
        bits |= exchange(bits, stride);
    }
    if SUBGROUP < 32u {
        workgroupBarrier();
        lane_bits[lane] = bits;
        workgroupBarrier();
        if lane % 32u == 0u {
            for (var other = SUBGROUP; other < 32u; other += SUBGROUP) {
                bits |= lane_bits[lane + other];
            }
        }
    }
    return bits;
}
