// Gives the root of each component the best word among its seeds.

@compute @workgroup_size(GROUP)
fn reset(thread: Thread) {
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        set_words(vertex, NOTHING);
    }
}

@compute @workgroup_size(GROUP)
fn place_seeds(thread: Thread) {
    for (var seed = first_index(thread); seed < uniforms.seeds; seed += STRIDE) {
        let root = leaders(seed_vertex(seed));
        let word = seed_word(seed);
        if word < words(root) {
            words_min(root, word);
        }
    }
}
