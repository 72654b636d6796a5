// How buckets.wgsl lowers a vertex's word with halves.wgsl. Both passes must see the same words, so better
// ones wait in `offers` until `accept_offers`, and the least pending word takes a step of its own.

fn relax(dst: u32, word: Word) {
    if word < words(dst) {
        offers_min(dst, word);
        pending_or(dst / 32u, bit_of(dst));
    }
}

fn finish_thread() {}

@compute @workgroup_size(GROUP)
fn reset_offers(thread: Thread) {
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        set_offers(vertex, NOTHING);
    }
}

@compute @workgroup_size(GROUP)
fn accept_offers(thread: Thread) {
    for (var at = first_index(thread); at < groups_for(uniforms.vertices, 32u); at += STRIDE) {
        for (var bits = pending(at); bits != 0u; bits &= bits - 1u) {
            let vertex = at * 32u + firstTrailingBit(bits);
            set_words(vertex, min(words(vertex), offers(vertex)));
            set_offers(vertex, NOTHING);
        }
    }
}

@compute @workgroup_size(GROUP)
fn find_least_pending(thread: Thread) {
    var least = NOTHING;
    for (var at = first_index(thread); at < groups_for(uniforms.vertices, 32u); at += STRIDE) {
        for (var bits = pending(at); bits != 0u; bits &= bits - 1u) {
            least = min(least, words(at * 32u + firstTrailingBit(bits)));
        }
    }
    if least < window(LEAST_PENDING) {
        window_min(LEAST_PENDING, least);
    }
}
