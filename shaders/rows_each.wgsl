// A thread for each item. The step supplies visit(at).

@compute @workgroup_size(GROUP)
fn each_item(thread: Thread) {
    for (var at = first_index(thread); at < uniforms.items; at += STRIDE) {
        visit(at);
    }
}
