// Kahn's algorithm, from the last wave back, so that it needs only the rows that the solve pulls along.
// The first round counts the readers of every vertex. A vertex is in a later round once they all have been.

// Places in `progress`.
const ROUND = 0u;
const HAS_CYCLE = 1u;
const COUNTING_ROUND = 1u;

fn starts_pending(vertex: u32) -> bool {
    return true;
}

fn finish_thread() {}

@compute @workgroup_size(GROUP)
fn survey(thread: Thread) {
    if progress(ROUND) != COUNTING_ROUND {
        return;
    }
    for (var first = group_index(thread) * TILE; first < uniforms.vertices; first += MOST_GROUPS * TILE) {
        for (var vertex = first + thread.lane; vertex < min(first + TILE, uniforms.vertices); vertex += GROUP) {
            if readers(vertex) == 0u {
                pending_or(vertex / 32u, bit_of(vertex));
            }
        }
    }
}

@compute @workgroup_size(1)
fn decide() {
    set_progress(ROUND, progress(ROUND) + 1u);
}

fn is_due(vertex: u32) -> bool {
    set_waves(vertex, progress(ROUND));
    return true;
}

fn follow(share: Share) {
    let is_counting = progress(ROUND) == COUNTING_ROUND;
    let edges = stretch_of(share);
    for (var edge = edges.start; edge < edges.end; edge += share.lanes) {
        let src = neighbors(edge);
        if takes_part(src, share.row, edge) {
            let before = readers_add(src, select(~0u, 1u, is_counting));
            if !is_counting && before == 1u {
                pending_or(src / 32u, bit_of(src));
            }
        }
    }
}

@compute @workgroup_size(GROUP)
fn look_for_cycle(thread: Thread) {
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        if readers(vertex) != 0u {
            set_progress(HAS_CYCLE, 1u);
        }
    }
}
