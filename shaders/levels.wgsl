// Breadth-first search, pushing from a small frontier and pulling towards a large one.
// The rule supplies contribution(giver, taker, edge, state), and the seeds.
//
// With VALUES_ARE_FINAL it finds parents instead: it follows only the edges that give a vertex the
// value that it has already, so the parents form a tree even over edges of weight zero.

// A lane of `pull` tries this many edges, and leaves a longer row to `expand`.
const PULL_REACH = 32u;

fn is_due(vertex: u32) -> bool {
    return true;
}

fn finish_thread() {}

fn is_reached(vertex: u32) -> bool {
    return has_bit(reached(vertex / 32u), vertex);
}

fn accepts(taker: u32, word: Word) -> bool {
    if VALUES_ARE_FINAL {
        return word != NOTHING && word == encode(values(taker));
    }
    return word != NOTHING;
}

fn record(giver: u32, taker: u32, word: Word) {
    if !VALUES_ARE_FINAL {
        set_values(taker, decode(word));
    }
    if KEEPS_PARENTS {
        set_parents(taker, giver);
    }
}

fn claim(giver: u32, taker: u32, word: Word) {
    // Most claims on a hub's word come too late, and the cache can often tell.
    if accepts(taker, word) && !has_bit(cached_pending(taker / 32u), taker) {
        if !has_bit(pending_or(taker / 32u, bit_of(taker)), taker) {
            record(giver, taker, word);
        }
    }
}

@compute @workgroup_size(GROUP)
fn plant(thread: Thread) {
    for (var seed = first_index(thread); seed < uniforms.seeds; seed += STRIDE) {
        claim(seed_vertex(seed), seed_vertex(seed), seed_word(seed));
    }
}

fn push_share(share: Share) {
    let state = values(share.row);
    let start = offsets(share.row) + share.skipped;
    let end = min(offsets(share.row + 1u), start + SLICE);
    for (var edge = start + share.lane; edge < end; edge += share.lanes) {
        let taker = neighbors(edge);
        if !is_reached(taker) {
            claim(share.row, taker, contribution(share.row, taker, edge, state));
        }
    }
}

// A reached giver is in the frontier: an earlier one would have reached the taker before.
fn pulled_word(giver: u32, taker: u32) -> Word {
    if !is_reached(giver) {
        return NOTHING;
    }
    return contribution(giver, taker, 0u, values(giver));
}

fn pull_share(share: Share) {
    let start = incoming_offsets(share.row) + share.skipped;
    let end = min(incoming_offsets(share.row + 1u), start + SLICE);
    for (var edge = start + share.lane; edge < end; edge += share.lanes) {
        let giver = incoming_neighbors(edge);
        let word = pulled_word(giver, share.row);
        if word != NOTHING {
            claim(giver, share.row, word);
            return;
        }
    }
}

fn follow(share: Share) {
    if orders(PULLING) != 0u {
        pull_share(share);
    } else {
        push_share(share);
    }
}

// Hubs come first in a row, so most vertices stop at their first edge.
fn pull_into(taker: u32) -> bool {
    let start = incoming_offsets(taker);
    let edges = incoming_offsets(taker + 1u) - start;
    for (var edge = start; edge < start + min(edges, PULL_REACH); edge++) {
        let giver = incoming_neighbors(edge);
        let word = pulled_word(giver, taker);
        if word != NOTHING {
            record(giver, taker, word);
            return true;
        }
    }
    if edges > MEDIUM_ROW {
        queue_slices(taker, edges);
    } else if edges > PULL_REACH {
        set_queue(medium_place(counts_add(MEDIUM_ROWS, 1u)), taker);
    }
    return false;
}

@compute @workgroup_size(GROUP)
fn pull(thread: Thread) {
    for (var first = thread.group.x * GROUP; first < uniforms.vertices; first += STRIDE) {
        let taker = first + thread.lane;
        var found = false;
        if taker < uniforms.vertices {
            if !is_reached(taker) {
                found = pull_into(taker);
            }
        }
        let bits = pack_bits(found, thread.lane);
        if taker % 32u == 0u && bits != 0u {
            set_pending(taker / 32u, bits);
        }
    }
}
