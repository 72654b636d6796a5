// Makes the matrices of a table with a vector for each key. The rule supplies is_present(cell), and
// store_cell(cell, is_present). With MARKS_PRESENCE, it flags the cells that are present and counts the rest.

var<workgroup> group_absent: atomic<u32>;

@compute @workgroup_size(GROUP)
fn store_cells(thread: Thread) {
    if thread.lane == 0u {
        atomicStore(&group_absent, 0u);
    }
    workgroupBarrier();
    for (var cell = first_index(thread); cell < uniforms.cells; cell += STRIDE) {
        let is_there = is_present(cell);
        store_cell(cell, is_there);
        if MARKS_PRESENCE {
            set_flags(cell, u32(is_there));
            if !is_there {
                atomicAdd(&group_absent, 1u);
            }
        }
    }
    workgroupBarrier();
    if thread.lane == 0u && atomicLoad(&group_absent) > 0u {
        absent_add(0u, atomicLoad(&group_absent));
    }
}
