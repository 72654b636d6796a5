// A product over the layout of blocks.wgsl, for 32-bit words that were hoisted.

fn fold_into_cell(entry: u32, word: Word) {
    if word == NOTHING {
        return;
    }
    let cell = &cells[entry % BLOCK_SLOTS];
    var seen = atomicLoad(cell);
    loop {
        let outcome = atomicCompareExchangeWeak(cell, seen, combine(seen, word));
        if outcome.exchanged {
            break;
        }
        seen = outcome.old_value;
    }
}

// Past the end it rereads the last entry: loads that need no branch are all in flight at once.
fn fold_window(first_src: u32, start: u32, end: u32, lane: u32) {
    for (var at = start + lane; at < end; at += 4u * BLOCK_LANES) {
        let places = at + vec4(0u, 1u, 2u, 3u) * BLOCK_LANES;
        let within = min(places, vec4(end - 1u));
        let entry = vec4(entries(within.x), entries(within.y), entries(within.z), entries(within.w));
        let src = first_src + (entry >> vec4(SLOT_BITS));
        let given = vec4(hoisted(src.x), hoisted(src.y), hoisted(src.z), hoisted(src.w));
        let word = select(vec4(NOTHING), given, places < vec4(end));
        fold_into_cell(entry.x, word.x);
        fold_into_cell(entry.y, word.y);
        fold_into_cell(entry.z, word.z);
        fold_into_cell(entry.w, word.w);
    }
}

@compute @workgroup_size(BLOCK_LANES)
fn fold_blocks(thread: Thread) {
    for (var block = group_index(thread); block < uniforms.blocks; block += MOST_GROUPS) {
        fill_cells(NOTHING, thread.lane, BLOCK_LANES);
        for (var window = 0u; window < uniforms.windows; window++) {
            let place = window_place(block, window);
            fold_window(window << WINDOW_BITS, windows(place), windows(place + 1u), thread.lane);
        }
        workgroupBarrier();
        for (var cell = thread.lane; cell < BLOCK_SLOTS; cell += BLOCK_LANES) {
            set_partials(block * BLOCK_SLOTS + cell, atomicLoad(&cells[cell]));
        }
    }
}

@compute @workgroup_size(GROUP)
fn fold_slots(thread: Thread) {
    for (var row = first_index(thread); row < uniforms.vertices; row += STRIDE) {
        if offsets(row + 1u) - offsets(row) <= uniforms.hub_edges {
            var total = NOTHING;
            for (var slot = first_slot(row); slot < first_slot(row + 1u); slot++) {
                total = combine(total, partials(slot));
            }
            set_totals(row, total);
        }
    }
}

@compute @workgroup_size(GROUP)
fn fold_slots_of_hubs(thread: Thread) {
    for (var hub = group_index(thread); hub < uniforms.hubs; hub += MOST_GROUPS) {
        let row = task_at(hubs(hub)).first_row;
        let total = fold_partials(first_slot(row), first_slot(row + 1u), thread.lane);
        if thread.lane == 0u {
            set_totals(row, total);
        }
    }
}
