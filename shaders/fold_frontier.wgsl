// Folds edge_word(row, edge) over each row that `collect` has queued, with no atomics, and calls
// finish_row(row, total) once.

fn lanes_for_each_row(group: u32) -> u32 {
    if group < commands(SLICES) {
        return GROUP;
    }
    return select(1u, TEAM, group - commands(SLICES) < groups_for(commands(MEDIUM_ROWS), GROUP / TEAM));
}

@compute @workgroup_size(GROUP)
fn fold_shares(thread: Thread) {
    let groups = expansion_groups();
    for (var group = group_index(thread); group < groups; group += MOST_GROUPS) {
        let share = share_of(group, thread.lane);
        var total = NOTHING;
        if share.lanes > 0u {
            let edges = stretch_of(share);
            for (var edge = edges.start; edge < edges.end; edge += share.lanes) {
                total = combine(total, edge_word(share.row, edge));
            }
        }
        total = fold_lanes(total, thread.lane, lanes_for_each_row(group));
        if share.lanes == GROUP && share.lane == 0u {
            set_partials(group, total);
        } else if share.lanes > 0u && share.lane == 0u {
            finish_row(share.row, total);
        }
    }
}

// The slices of a row are consecutive, and the group of the first folds them all.
@compute @workgroup_size(GROUP)
fn fold_slices(thread: Thread) {
    for (var slice = group_index(thread); slice < commands(SLICES); slice += MOST_GROUPS) {
        let share = share_of(slice, thread.lane);
        let count = select(0u, groups_for(degree(share.row), SLICE), share.skipped == 0u);
        let total = fold_partials(slice, slice + count, thread.lane);
        if thread.lane == 0u && count > 0u {
            finish_row(share.row, total);
        }
    }
}
