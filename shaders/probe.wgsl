// Tries what drivers are known to get wrong without saying so.

@compute @workgroup_size(GROUP)
fn probe(thread: Thread) {
    var state = thread.lane;
    if thread.lane == 0u {
        for (var step = 0u; step < uniforms.steps; step++) {
            state = (state ^ step) * 3u + 1u;
        }
        set_findings(0u, state);
        set_findings(1u, u32(doubles_are_exact()));
    }
    // Lanes that are neighbours in a group must be neighbours in a subgroup.
    for (var stride = 1u; stride < SUBGROUP; stride *= 2u) {
        findings_or(2u, exchange(thread.lane, stride) ^ thread.lane ^ stride);
    }
}
