// A sparse matrix times a vector: each row pulls and folds its contributions, with no atomics.
// The rule supplies contribution(src, dst, edge).

// Past the end it rereads the last edge: loads that need no branch are all in flight at once.
fn word_at(row: u32, edge: u32, end: u32) -> Word {
    let within = min(edge, end - 1u);
    let src = neighbors(within);
    if HOISTS {
        return select(NOTHING, hoisted(src), edge < end);
    }
    return select(NOTHING, contribution(src, row, within), edge < end);
}

fn fold_edges(row: u32, edges: Span, lane: u32, lanes: u32) -> Word {
    var total = NOTHING;
    for (var edge = edges.start + lane; edge < edges.end; edge += 4u * lanes) {
        let a = word_at(row, edge, edges.end);
        let b = word_at(row, edge + lanes, edges.end);
        let c = word_at(row, edge + 2u * lanes, edges.end);
        let d = word_at(row, edge + 3u * lanes, edges.end);
        total = combine(total, combine(combine(a, b), combine(c, d)));
    }
    return total;
}

@compute @workgroup_size(GROUP)
fn fold_rows(thread: Thread) {
    for (var index = group_index(thread); index < uniforms.tasks; index += MOST_GROUPS) {
        let task = task_at(index);
        let lane = thread.lane % task.lanes;
        for (var first = task.first_row; first < task.end_row; first += GROUP / task.lanes) {
            let row = first + thread.lane / task.lanes;
            var total = NOTHING;
            if row < task.end_row {
                total = fold_edges(row, edges_of(task, row), lane, task.lanes);
            }
            total = fold_lanes(total, thread.lane, task.lanes);
            if lane == 0u && row < task.end_row {
                if index < uniforms.slices {
                    set_partials(index, total);
                } else {
                    set_totals(row, total);
                }
            }
        }
    }
}

// The slices of hub `h` are tasks hubs(h) to hubs(h + 1).
@compute @workgroup_size(GROUP)
fn fold_hubs(thread: Thread) {
    for (var hub = group_index(thread); hub < uniforms.hubs; hub += MOST_GROUPS) {
        let total = fold_partials(hubs(hub), hubs(hub + 1u), thread.lane);
        if thread.lane == 0u {
            set_totals(task_at(hubs(hub)).first_row, total);
        }
    }
}
