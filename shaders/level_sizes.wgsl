// Up to GROUP breadth-first searches at once, with a bit for each, of which only the size of each level is kept.
//
// `found` has the searches that have come to each vertex, and `seen` those that had when the round began.

var<workgroup> tile_sizes: array<atomic<u32>, GROUP>;

fn is_due(vertex: u32) -> bool {
    return true;
}

fn finish_thread() {}

// Tells whether any of the searches is the first to bring its bit.
fn bring(vertex: u32, word: u32, searches: u32) -> bool {
    let at = vertex * uniforms.words + word;
    // Most come too late, and a load is cheaper than an atomic operation.
    if (searches & ~found(at)) == 0u {
        return false;
    }
    return (searches & ~found_or(at, searches)) != 0u;
}

// A seed is a vertex, and then a search.
@compute @workgroup_size(GROUP)
fn place_seeds(thread: Thread) {
    for (var seed = first_index(thread); seed < uniforms.seeds; seed += STRIDE) {
        let search = seeds(2u * seed + 1u);
        if bring(seeds(2u * seed), search / 32u, bit_of(search)) {
            wake(seeds(2u * seed));
        }
    }
}

fn count_arrivals(vertex: u32, lane: u32) {
    for (var step = 0u; step < uniforms.words; step++) {
        // Neighbouring lanes start at different counters.
        let word = (step + lane) % uniforms.words;
        let at = vertex * uniforms.words + word;
        let searches = found(at);
        for (var fresh = searches & ~seen(at); fresh != 0u; fresh &= fresh - 1u) {
            atomicAdd(&tile_sizes[word * 32u + firstTrailingBit(fresh)], 1u);
        }
        set_seen(at, searches);
    }
}

@compute @workgroup_size(GROUP)
fn survey(thread: Thread) {
    atomicStore(&tile_sizes[thread.lane], 0u);
    for (var first = group_index(thread) * TILE; first < uniforms.vertices; first += MOST_GROUPS * TILE) {
        load_tile(first, thread.lane);
        for (var at = thread.lane; at < TILE; at += GROUP) {
            if has_bit(tile[at / 32u], at) {
                count_arrivals(first + at, thread.lane);
            }
        }
    }
    workgroupBarrier();
    let size = atomicLoad(&tile_sizes[thread.lane]);
    if size > 0u {
        sizes_add(level(0u) % KEPT_LEVELS * GROUP + thread.lane, size);
    }
}

@compute @workgroup_size(1)
fn decide() {
    set_level(0u, level(0u) + 1u);
}

// The searches that came to a vertex earlier have been passed on, so bringing them again does no harm.
fn follow(share: Share) {
    if level(0u) >= uniforms.levels {
        return;
    }
    var searches: array<u32, GROUP / 32u>;
    for (var word = 0u; word < uniforms.words; word++) {
        searches[word] = seen(share.row * uniforms.words + word);
    }
    let edges = stretch_of(share);
    for (var edge = edges.start; edge < edges.end; edge += share.lanes) {
        let dst = neighbors(edge);
        var is_new = false;
        for (var word = 0u; word < uniforms.words; word++) {
            if searches[word] != 0u {
                is_new |= bring(dst, word, searches[word]);
            }
        }
        if is_new {
            wake(dst);
        }
    }
}
