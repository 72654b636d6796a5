// Takes each target's wave from one side of the condition source_level(src) == target_level(dst). That orders the
// vertices if the levels of all that are at both ends lie the same way round.

@compute @workgroup_size(GROUP)
fn take_levels(thread: Thread) {
    var ruled_out = 0u;
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        if is_target(vertex) {
            let own = target_level(vertex, vertex, 0u);
            set_waves(vertex, key_i32(own));
            if is_source(vertex) {
                let reader = source_level(vertex, vertex, 0u);
                ruled_out |= select(0u, ASCENDING, reader <= own) | select(0u, DESCENDING, reader >= own);
            }
        }
    }
    if (ruled_out & ~directions(0u)) != 0u {
        directions_or(0u, ruled_out);
    }
}
