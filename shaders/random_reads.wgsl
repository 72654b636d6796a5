// Reads words at scattered places, for the host to time.

@compute @workgroup_size(GROUP)
fn random_reads(thread: Thread) {
    var sum = 0u;
    for (var read = first_index(thread); read < uniforms.reads; read += STRIDE) {
        let mixed = read * 0x9e3779b9u;
        sum += words((mixed ^ (mixed >> 15u)) % uniforms.words);
    }
    // The words are zero, but the compiler cannot know that.
    if sum != 0u {
        sums_add(0u, sum);
    }
}
