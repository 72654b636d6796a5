// A second layout of a matrix with hubs, for products whose gathers would otherwise miss the cache.
//
// Each row gets a slot for every SLOT_EDGES of its edges, and BLOCK_SLOTS consecutive slots make a
// block. A block's edges are sorted roughly by source, so a group reads the vector almost in order,
// and folds into its slots in shared memory. An entry holds the slot and the low bits of the source;
// `windows` tells where the high bits change.

const BLOCK_SLOTS = 1u << SLOT_BITS;
const WINDOW_BITS = 32u - SLOT_BITS;

var<workgroup> cells: array<atomic<u32>, BLOCK_SLOTS>;

fn first_slot(row: u32) -> u32 {
    return offsets(row) / SLOT_EDGES + row;
}

fn window_place(block: u32, window: u32) -> u32 {
    return block * uniforms.windows + window;
}

// The whole group must call it together.
fn fill_cells(bits: u32, lane: u32, lanes: u32) {
    workgroupBarrier();
    for (var cell = lane; cell < BLOCK_SLOTS; cell += lanes) {
        atomicStore(&cells[cell], bits);
    }
    workgroupBarrier();
}
