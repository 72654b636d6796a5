// Makes the vertices that starts_pending(vertex) the first frontier of a traversal.

@compute @workgroup_size(GROUP)
fn mark_pending(thread: Thread) {
    for (var first = group_index(thread) * GROUP; first < uniforms.vertices; first += STRIDE) {
        let vertex = first + thread.lane;
        var starts = false;
        if vertex < uniforms.vertices {
            starts = starts_pending(vertex);
        }
        let bits = pack_bits(starts, thread.lane);
        if vertex % 32u == 0u && bits != 0u {
            set_pending(vertex / 32u, bits);
        }
    }
    finish_thread();
}
