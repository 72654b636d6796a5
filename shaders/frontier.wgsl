// The start of every round of a traversal. `collect` moves the vertices that is_due(vertex) from the
// `pending` bitmap to `reached`, queues their rows, and ends with finish_thread().

// A group looks at a tile of GROUP words of the bitmap, with a lane for each bit of a word.
const TILE = GROUP * 32u;

var<workgroup> tile: array<u32, GROUP>;
var<workgroup> due: array<atomic<u32>, GROUP>;
var<workgroup> short_rows: array<atomic<u32>, GROUP>;
var<workgroup> medium_rows: array<atomic<u32>, GROUP>;
var<workgroup> tile_counts: array<atomic<u32>, 5>;
var<workgroup> queue_starts: array<u32, 5>;

fn degree(vertex: u32) -> u32 {
    return offsets(vertex + 1u) - offsets(vertex);
}

// Many edges may lead to one vertex, and a load is cheaper than an atomic operation.
fn wake(vertex: u32) {
    if !has_bit(pending(vertex / 32u), vertex) {
        pending_or(vertex / 32u, bit_of(vertex));
    }
}

// The whole group must call it together.
fn load_tile(first: u32, lane: u32) {
    var bits = 0u;
    if first + lane * 32u < uniforms.vertices {
        bits = pending(first / 32u + lane);
    }
    workgroupBarrier();
    tile[lane] = bits;
    workgroupBarrier();
}

// Short rows fill the queue from its start, and medium ones from its end.
fn medium_place(index: u32) -> u32 {
    return uniforms.vertices - 1u - index;
}

fn queue_slices(row: u32, edges: u32) {
    let count = groups_for(edges, SLICE);
    let first = counts_add(SLICES, count);
    for (var slice = 0u; slice < count; slice++) {
        set_slices(2u * (first + slice), row);
        set_slices(2u * (first + slice) + 1u, slice * SLICE);
    }
}

// Sorts the due vertices of a tile by the length of their rows.
fn classify_tile(first: u32, lane: u32) {
    var edges = 0u;
    for (var at = lane; at < TILE; at += GROUP) {
        let word = at / 32u;
        if !has_bit(tile[word], at) {
            continue;
        }
        if is_due(first + at) {
            let row_edges = degree(first + at);
            edges += row_edges;
            if row_edges > MEDIUM_ROW || row_edges == 0u {
                atomicOr(&due[word], bit_of(at));
                if row_edges > 0u {
                    queue_slices(first + at, row_edges);
                }
            } else if row_edges > SHORT_ROW {
                atomicOr(&medium_rows[word], bit_of(at));
            } else {
                atomicOr(&short_rows[word], bit_of(at));
            }
        }
    }
    if edges > 0u {
        atomicAdd(&tile_counts[FRONTIER_EDGES], edges);
    }
}

// Each thread queues the rows of one word. The group reserves room for them all at once.
fn queue_tile(first: u32, lane: u32) {
    var short = atomicLoad(&short_rows[lane]);
    var medium = atomicLoad(&medium_rows[lane]);
    let taken = atomicLoad(&due[lane]) | short | medium;
    var short_at = 0u;
    var medium_at = 0u;
    if taken != 0u {
        let word = first / 32u + lane;
        set_pending(word, tile[lane] & ~taken);
        set_reached(word, reached(word) | taken);
        short_at = atomicAdd(&tile_counts[SHORT_ROWS], countOneBits(short));
        medium_at = atomicAdd(&tile_counts[MEDIUM_ROWS], countOneBits(medium));
        atomicAdd(&tile_counts[FRONTIER_VERTICES], countOneBits(taken));
    }
    workgroupBarrier();
    if lane <= FRONTIER_EDGES {
        let count = atomicExchange(&tile_counts[lane], 0u);
        if count > 0u {
            queue_starts[lane] = counts_add(lane, count);
        }
    }
    workgroupBarrier();
    for (; short != 0u; short &= short - 1u) {
        set_queue(queue_starts[SHORT_ROWS] + short_at, first + lane * 32u + firstTrailingBit(short));
        short_at++;
    }
    for (; medium != 0u; medium &= medium - 1u) {
        set_queue(medium_place(queue_starts[MEDIUM_ROWS] + medium_at), first + lane * 32u + firstTrailingBit(medium));
        medium_at++;
    }
}

@compute @workgroup_size(GROUP)
fn collect(thread: Thread) {
    if thread.lane <= FRONTIER_EDGES {
        atomicStore(&tile_counts[thread.lane], 0u);
    }
    for (var first = group_index(thread) * TILE; first < uniforms.vertices; first += MOST_GROUPS * TILE) {
        atomicStore(&due[thread.lane], 0u);
        atomicStore(&short_rows[thread.lane], 0u);
        atomicStore(&medium_rows[thread.lane], 0u);
        load_tile(first, thread.lane);
        classify_tile(first, thread.lane);
        workgroupBarrier();
        queue_tile(first, thread.lane);
    }
    finish_thread();
}

// One lane's share of the queues: every `lanes`-th edge of a row, after the first `skipped`.
struct Share {
    row: u32,
    skipped: u32,
    lane: u32,
    // Zero if the lane has nothing to do.
    lanes: u32,
}

fn share_of(group: u32, lane: u32) -> Share {
    if group < commands(SLICES) {
        return Share(slices(2u * group), slices(2u * group + 1u), lane, GROUP);
    }
    let medium_groups = groups_for(commands(MEDIUM_ROWS), GROUP / TEAM);
    let row_group = group - commands(SLICES);
    if row_group < medium_groups {
        let index = row_group * (GROUP / TEAM) + lane / TEAM;
        if index < commands(MEDIUM_ROWS) {
            return Share(queue(medium_place(index)), 0u, lane % TEAM, TEAM);
        }
    } else {
        let index = (row_group - medium_groups) * GROUP + lane;
        if index < commands(SHORT_ROWS) {
            return Share(queue(index), 0u, 0u, 1u);
        }
    }
    return Share();
}

// The edges from `start` to `end` in steps of `share.lanes` are a lane's.
struct Stretch {
    start: u32,
    end: u32,
}

fn stretch_of(share: Share) -> Stretch {
    let first = offsets(share.row) + share.skipped;
    return Stretch(first + share.lane, min(offsets(share.row + 1u), first + SLICE));
}
