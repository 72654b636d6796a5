// The atomic minimum of 64-bit words, on a device that has only 32-bit atomics.
//
// The host runs a step twice, with `next_pass` after each run. The first pass finds each item's least high
// half, and the second the least low half that goes with it. So an item must start with all ones, and
// both passes must offer it the same words.

struct AtomicHalves {
    low: atomic<u32>,
    high: atomic<u32>,
}

fn is_first_pass() -> bool {
    return passes(0u) % 2u == 0u;
}

@compute @workgroup_size(1)
fn next_pass() {
    set_passes(0u, passes(0u) + 1u);
}
