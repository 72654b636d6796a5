// A vertex map. The rule supplies admits(vertex) and store_outputs(vertex).

@compute @workgroup_size(GROUP)
fn map_vertices(thread: Thread) {
    for (var first = group_index(thread) * GROUP; first < uniforms.vertices; first += STRIDE) {
        let vertex = first + thread.lane;
        var admitted = false;
        if vertex < uniforms.vertices {
            admitted = admits(vertex);
        }
        if admitted {
            store_outputs(vertex);
        }
        mark_presence(vertex, admitted);
    }
}
