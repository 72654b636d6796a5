// A term that reads only the source is computed once for each vertex, and not for each edge.
@compute @workgroup_size(GROUP)
fn hoist(thread: Thread) {
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        set_hoisted(vertex, contribution(vertex, 0u, 0u));
    }
}
