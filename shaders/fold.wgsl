// Folds vertex_word(vertex) over all vertices. The tree of partial results keeps float sums accurate.

@compute @workgroup_size(GROUP)
fn fold_vertices(thread: Thread) {
    var total = NOTHING;
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        total = combine(total, vertex_word(vertex));
    }
    total = fold_lanes(total, thread.lane, GROUP);
    if thread.lane == 0u {
        set_partials(group_index(thread), total);
    }
}

@compute @workgroup_size(GROUP)
fn fold_groups(thread: Thread) {
    let total = fold_partials(0u, min(groups_for(uniforms.vertices, GROUP), MOST_GROUPS), thread.lane);
    if thread.lane == 0u {
        set_found(0u, u32(total != NOTHING));
        set_result(0u, decode(total));
    }
}
