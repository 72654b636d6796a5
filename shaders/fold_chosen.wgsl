// Gives each row that starts_pending(row) its total, in one round of `fold_frontier.wgsl`, and the others NOTHING.

@compute @workgroup_size(GROUP)
fn reset(thread: Thread) {
    for (var row = first_index(thread); row < uniforms.vertices; row += STRIDE) {
        set_totals(row, NOTHING);
    }
}

fn is_due(vertex: u32) -> bool {
    return true;
}

fn finish_thread() {}

fn finish_row(row: u32, total: Word) {
    set_totals(row, total);
}
