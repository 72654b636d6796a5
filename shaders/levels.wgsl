// Breadth-first search, pushing from a small frontier and pulling towards a large one.
// The rule supplies contribution(src, dst, edge, state), and the seeds.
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

fn accepts(dst: u32, word: Word) -> bool {
    if VALUES_ARE_FINAL {
        return word != NOTHING && word == encode(values(dst));
    }
    return word != NOTHING;
}

fn record(src: u32, dst: u32, word: Word) {
    if !VALUES_ARE_FINAL {
        set_values(dst, decode(word));
    }
    if KEEPS_PARENTS {
        set_parents(dst, src);
    }
}

fn claim(src: u32, dst: u32, word: Word) {
    // Most claims on a hub's word come too late, and a load is cheaper than an update.
    if accepts(dst, word) && !has_bit(pending(dst / 32u), dst) {
        if !has_bit(pending_or(dst / 32u, bit_of(dst)), dst) {
            record(src, dst, word);
        }
    }
}

@compute @workgroup_size(GROUP)
fn place_seeds(thread: Thread) {
    for (var seed = first_index(thread); seed < uniforms.seeds; seed += STRIDE) {
        claim(seed_vertex(seed), seed_vertex(seed), seed_word(seed));
    }
}

fn push_share(share: Share) {
    let state = values(share.row);
    let edges = stretch_of(share);
    for (var edge = edges.start; edge < edges.end; edge += share.lanes) {
        let dst = neighbors(edge);
        if !is_reached(dst) {
            claim(share.row, dst, contribution(share.row, dst, edge, state));
        }
    }
}

// A reached source is in the frontier: an earlier one would have reached the target before.
fn pulled_word(src: u32, dst: u32) -> Word {
    if !is_reached(src) {
        return NOTHING;
    }
    return contribution(src, dst, 0u, values(src));
}

fn pull_share(share: Share) {
    let start = incoming_offsets(share.row) + share.skipped;
    let end = min(incoming_offsets(share.row + 1u), start + SLICE);
    for (var edge = start + share.lane; edge < end; edge += share.lanes) {
        let src = incoming_neighbors(edge);
        let word = pulled_word(src, share.row);
        if word != NOTHING {
            claim(src, share.row, word);
            return;
        }
    }
}

fn follow(share: Share) {
    if commands(PULLING) != 0u {
        pull_share(share);
    } else {
        push_share(share);
    }
}

// Hubs come first in a row, so most vertices stop at their first edge.
fn pull_into(dst: u32) -> bool {
    let start = incoming_offsets(dst);
    let edges = incoming_offsets(dst + 1u) - start;
    for (var edge = start; edge < start + min(edges, PULL_REACH); edge++) {
        let src = incoming_neighbors(edge);
        let word = pulled_word(src, dst);
        if word != NOTHING {
            record(src, dst, word);
            return true;
        }
    }
    if edges > MEDIUM_ROW {
        queue_slices(dst, edges);
    } else if edges > PULL_REACH {
        set_queue(medium_place(counts_add(MEDIUM_ROWS, 1u)), dst);
    }
    return false;
}

@compute @workgroup_size(GROUP)
fn pull(thread: Thread) {
    for (var first = group_index(thread) * GROUP; first < uniforms.vertices; first += STRIDE) {
        let dst = first + thread.lane;
        var found = false;
        if dst < uniforms.vertices {
            if !is_reached(dst) {
                found = pull_into(dst);
            }
        }
        let bits = pack_bits(found, thread.lane);
        if dst % 32u == 0u && bits != 0u {
            set_pending(dst / 32u, bits);
        }
    }
}
