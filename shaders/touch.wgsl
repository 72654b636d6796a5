// Leaves pending, after one round, the targets of the edges of the vertices that starts_pending(vertex).

fn is_due(vertex: u32) -> bool {
    return true;
}

fn finish_thread() {}

fn follow(share: Share) {
    let edges = stretch_of(share);
    for (var edge = edges.start; edge < edges.end; edge += share.lanes) {
        wake(neighbors(edge));
    }
}
