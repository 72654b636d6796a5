// Counts the edges in the rows that is_wanted(row).

var<workgroup> group_edges: atomic<u32>;

@compute @workgroup_size(GROUP)
fn count_edges(thread: Thread) {
    if thread.lane == 0u {
        atomicStore(&group_edges, 0u);
    }
    workgroupBarrier();
    var own = 0u;
    for (var row = first_index(thread); row < uniforms.vertices; row += STRIDE) {
        if is_wanted(row) {
            own += offsets(row + 1u) - offsets(row);
        }
    }
    atomicAdd(&group_edges, own);
    workgroupBarrier();
    if thread.lane == 0u {
        total_add(0u, atomicLoad(&group_edges));
    }
}
