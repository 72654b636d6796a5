// Makes a vertex table from vertex_word(vertex). A vertex whose word is NOTHING has no row.

@compute @workgroup_size(GROUP)
fn store_words(thread: Thread) {
    for (var first = group_index(thread) * GROUP; first < uniforms.vertices; first += STRIDE) {
        let vertex = first + thread.lane;
        var word = NOTHING;
        if vertex < uniforms.vertices {
            word = vertex_word(vertex);
        }
        if word != NOTHING {
            set_values(vertex, decode(word));
        } else if vertex < uniforms.vertices {
            // What was left here would widen the range of the values, and so their read-back.
            set_values(vertex, Item(0));
        }
        mark_presence(vertex, word != NOTHING);
    }
}
