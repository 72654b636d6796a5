// On a cluster, moves pending vertices between a traversal and the host. A bid is four numbers: the
// low and high half of a word, a vertex, and its parent.
// The method supplies word_of(vertex), parent_of(vertex) and take_bid(src, dst, word).

// Fills in the bids whose vertices the host has listed.
@compute @workgroup_size(GROUP)
fn give_bids(thread: Thread) {
    for (var bid = first_index(thread); bid < uniforms.bids; bid += STRIDE) {
        let vertex = bids(4u * bid + 2u);
        let word = word_of(vertex);
        set_bids(4u * bid, u32(word));
        set_bids(4u * bid + 1u, u32(word >> 16u >> 16u));
        set_bids(4u * bid + 3u, parent_of(vertex));
    }
}

// Other machines' vertices have had their turn once they are sent.
@compute @workgroup_size(GROUP)
fn pass_over_foreign(thread: Thread) {
    for (var at = first_index(thread); at < groups_for(uniforms.vertices, 32u); at += STRIDE) {
        set_reached(at, reached(at) | (cached_pending(at) & ~own(at)));
        set_cached_pending(at, cached_pending(at) & own(at));
    }
}

@compute @workgroup_size(GROUP)
fn take_bids(thread: Thread) {
    for (var bid = first_index(thread); bid < uniforms.bids; bid += STRIDE) {
        let word = Word(bids(4u * bid)) | (Word(bids(4u * bid + 1u)) << 16u << 16u);
        take_bid(bids(4u * bid + 3u), bids(4u * bid + 2u), word);
    }
    finish_thread();
}
