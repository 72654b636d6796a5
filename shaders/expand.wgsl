// Calls follow(share) on the rows that `collect` has queued, and then finish_thread().

@compute @workgroup_size(GROUP)
fn expand(thread: Thread) {
    let groups = expansion_groups();
    for (var group = group_index(thread); group < groups; group += MOST_GROUPS) {
        let share = share_of(group, thread.lane);
        if share.lanes > 0u {
            follow(share);
        }
    }
    finish_thread();
}
