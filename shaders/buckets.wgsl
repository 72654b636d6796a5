// Delta-stepping and Bellman-Ford: relaxes edges until no value changes. A better value is a lesser word.
// The rule supplies contribution(src, dst, edge, state), and the seeds. relax(dst, word) and finish_thread()
// depend on the device.
//
// A round takes the pending vertices up to a threshold. With BEST_FIRST, `histogram` and
// `choose_threshold` set it so that the round has just enough edges to fill the device: fewer
// would waste rounds, and more would pass on values that are about to improve.

// Places in `window`.
const LEAST_PENDING = 0u;
const THRESHOLD = 1u;

var<private> least_seen = NOTHING;
// Bin `b` counts the edges of the vertices whose distance from the least word has `b` bits.
var<workgroup> tile_bins: array<atomic<u32>, BINS>;

fn is_due(vertex: u32) -> bool {
    if !BEST_FIRST {
        return true;
    }
    let word = words(vertex);
    if word > window(THRESHOLD) {
        least_seen = min(least_seen, word);
        return false;
    }
    return true;
}

@compute @workgroup_size(GROUP)
fn reset(thread: Thread) {
    if first_index(thread) == 0u {
        set_window(LEAST_PENDING, NOTHING);
    }
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        set_words(vertex, NOTHING);
    }
}

@compute @workgroup_size(GROUP)
fn place_seeds(thread: Thread) {
    for (var seed = first_index(thread); seed < uniforms.seeds; seed += STRIDE) {
        relax(seed_vertex(seed), seed_word(seed));
    }
    finish_thread();
}

fn follow(share: Share) {
    let state = state_of(words(share.row));
    let edges = stretch_of(share);
    for (var edge = edges.start; edge < edges.end; edge += share.lanes) {
        let dst = neighbors(edge);
        relax(dst, contribution(share.row, dst, edge, state));
    }
}

fn bit_length(word: Word) -> u32 {
    let high = u32(word >> 16u >> 16u);
    return select(32u - countLeadingZeros(u32(word)), 64u - countLeadingZeros(high), high != 0u);
}

@compute @workgroup_size(GROUP)
fn histogram(thread: Thread) {
    if thread.lane < BINS {
        atomicStore(&tile_bins[thread.lane], 0u);
    }
    let least = window(LEAST_PENDING);
    for (var first = group_index(thread) * TILE; first < uniforms.vertices; first += MOST_GROUPS * TILE) {
        load_tile(first, thread.lane);
        for (var at = thread.lane; at < TILE; at += GROUP) {
            if has_bit(tile[at / 32u], at) {
                atomicAdd(&tile_bins[bit_length(words(first + at) - least)], degree(first + at));
            }
        }
    }
    workgroupBarrier();
    if thread.lane < BINS {
        let edges = atomicLoad(&tile_bins[thread.lane]);
        if edges > 0u {
            bins_add(thread.lane, edges);
        }
    }
}

@compute @workgroup_size(GROUP)
fn choose_threshold(thread: Thread) {
    if thread.lane < BINS {
        tile[thread.lane] = bins(thread.lane);
        set_bins(thread.lane, 0u);
    }
    workgroupBarrier();
    if thread.lane == 0u {
        var width = Word(0);
        var edges = tile[0];
        for (var bin = 1u; bin < BINS; bin++) {
            edges += tile[bin];
            if edges > uniforms.round_edges {
                break;
            }
            width = width * 2 + 1;
        }
        let least = window(LEAST_PENDING);
        set_window(THRESHOLD, least + min(width, NOTHING - least));
        set_window(LEAST_PENDING, NOTHING);
    }
}
