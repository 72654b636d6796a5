// Brings a count of each vertex's sources up to date, along the edges of only those that came or went.

fn starts_pending(vertex: u32) -> bool {
    return is_source(vertex) != was_source(vertex);
}

fn is_due(vertex: u32) -> bool {
    return true;
}

fn finish_thread() {}

fn follow(share: Share) {
    let change = select(-1, 1, is_source(share.row));
    let edges = stretch_of(share);
    for (var edge = edges.start; edge < edges.end; edge += share.lanes) {
        let dst = neighbors(edge);
        if !SKIPS_LOOPS || dst != share.row {
            totals_add(dst, change);
        }
    }
}

// A table never changes, so the result is a copy.
@compute @workgroup_size(GROUP)
fn publish(thread: Thread) {
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        set_result(vertex, totals(vertex));
    }
}
