// A sparse triangular solve. Each round takes the least of the waves that are left, and its vertices pull from
// their sources. The rule supplies takes_part(src, dst, edge), contribution(src, dst, edge, state) and the seeds.

// Places in `window`.
const NEXT_WAVE = 0u;
const THIS_WAVE = 1u;
const NO_WAVE = ~0u;

var<private> least_wave = NO_WAVE;

fn wave_of(vertex: u32) -> u32 {
    return waves(vertex) ^ uniforms.reversal;
}

@compute @workgroup_size(GROUP)
fn reset(thread: Thread) {
    if first_index(thread) == 0u {
        set_window(NEXT_WAVE, NO_WAVE);
    }
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        set_words(vertex, initial_word(vertex));
    }
}

@compute @workgroup_size(GROUP)
fn place_seeds(thread: Thread) {
    for (var seed = first_index(thread); seed < uniforms.seeds; seed += STRIDE) {
        set_words(seed_vertex(seed), seed_word(seed));
    }
}

fn starts_pending(vertex: u32) -> bool {
    if !is_target(vertex) || degree(vertex) == 0u {
        return false;
    }
    least_wave = min(least_wave, wave_of(vertex));
    return true;
}

@compute @workgroup_size(1)
fn decide() {
    set_window(THIS_WAVE, window(NEXT_WAVE));
    set_window(NEXT_WAVE, NO_WAVE);
}

fn is_due(vertex: u32) -> bool {
    let wave = wave_of(vertex);
    if wave > window(THIS_WAVE) {
        least_wave = min(least_wave, wave);
        return false;
    }
    return true;
}

fn finish_thread() {
    if least_wave < window(NEXT_WAVE) {
        window_min(NEXT_WAVE, least_wave);
    }
}

// Only an edge that takes part is sure to have a source that is finished.
fn edge_word(dst: u32, edge: u32) -> Word {
    let src = neighbors(edge);
    if !takes_part(src, dst, edge) {
        return NOTHING;
    }
    let word = words(src);
    if word == NOTHING {
        return NOTHING;
    }
    return contribution(src, dst, edge, decode(word));
}

fn finish_row(dst: u32, total: Word) {
    set_words(dst, combine(words(dst), total));
}
