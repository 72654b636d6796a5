// Builds the layout of blocks.wgsl, by a counting sort of each block in shared memory.

// The first window has the hubs. Its bins start a cache line wide, and double in width after every
// FINE_BINS. Each later window is one bin.
const LINE_BITS = 5u;
const FINE_BITS = 9u;
const FINE_BINS = 1u << FINE_BITS;
const FIRST_WINDOW_BINS = (WINDOW_BITS - LINE_BITS - FINE_BITS + 1u) * FINE_BINS;
// The last GROUP cells are left for a sum from each lane.
const BINS = BLOCK_SLOTS - GROUP;

fn bin_of(src: u32) -> u32 {
    if src >> WINDOW_BITS != 0u {
        return FIRST_WINDOW_BINS + (src >> WINDOW_BITS) - 1u;
    }
    let line = src >> LINE_BITS;
    let doublings = firstLeadingBit(line | FINE_BINS) - FINE_BITS;
    return doublings * FINE_BINS + (line >> doublings);
}

// The last of rows `first` to `last` that starts at or before `place`: a slot, or else an edge.
fn row_at(place: u32, is_slot: bool, first: u32, last: u32) -> u32 {
    var low = first;
    var high = last;
    while low < high {
        let half = high - (high - low) / 2u;
        if select(offsets(half), first_slot(half), is_slot) <= place {
            low = half;
        } else {
            high = half - 1u;
        }
    }
    return low;
}

struct Boundary {
    slot: u32,
    row: u32,
    edge: u32,
}

fn start_of(block: u32) -> Boundary {
    let slot = min(block * BLOCK_SLOTS, first_slot(uniforms.vertices));
    let row = row_at(slot, true, 0u, uniforms.vertices);
    return Boundary(slot, row, max((slot - row) * SLOT_EDGES, offsets(row)));
}

// Turns the bins' counts into their starts. The whole group must call it together.
fn scan_bins(start: u32, lane: u32) {
    let first = lane * (BINS / GROUP);
    var sum = 0u;
    for (var bin = first; bin < first + BINS / GROUP; bin++) {
        sum += atomicExchange(&cells[bin], sum);
    }
    atomicStore(&cells[BINS + lane], sum);
    workgroupBarrier();
    var before = start;
    for (var other = 0u; other < lane; other++) {
        before += atomicLoad(&cells[BINS + other]);
    }
    for (var bin = first; bin < first + BINS / GROUP; bin++) {
        atomicAdd(&cells[bin], before);
    }
    workgroupBarrier();
}

// A row assigns its edges to its slots round-robin, so that lanes seldom contend for one.
fn slot_of(edge: u32, start: Boundary, end: Boundary) -> u32 {
    let row = row_at(edge, false, start.row, end.row);
    let first = max(first_slot(row), start.slot);
    return first - start.slot + edge % (min(first_slot(row + 1u), end.slot) - first);
}

@compute @workgroup_size(GROUP)
fn sort_blocks(thread: Thread) {
    for (var block = group_index(thread); block < uniforms.blocks; block += MOST_GROUPS) {
        let start = start_of(block);
        let end = start_of(block + 1u);
        fill_cells(0u, thread.lane, GROUP);
        for (var edge = start.edge + thread.lane; edge < end.edge; edge += GROUP) {
            atomicAdd(&cells[bin_of(neighbors(edge))], 1u);
        }
        workgroupBarrier();
        scan_bins(start.edge, thread.lane);
        if thread.lane <= uniforms.windows {
            // The place after a block's last window is the next block's first, and gets the same edge.
            set_windows(window_place(block, thread.lane), atomicLoad(&cells[bin_of(thread.lane << WINDOW_BITS)]));
        }
        workgroupBarrier();
        for (var edge = start.edge + thread.lane; edge < end.edge; edge += GROUP) {
            let src = neighbors(edge);
            set_entries(atomicAdd(&cells[bin_of(src)], 1u), (src << SLOT_BITS) | slot_of(edge, start, end));
        }
    }
}
