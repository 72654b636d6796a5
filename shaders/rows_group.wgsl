// Finds the *leader* of each row: the first that has its keys. So groups come in one order on any schedule.
// The step supplies first_slot(row), compare_keys(a, b) and measure_terms(row).
//
// `slots` is a hash table with linear probing. A slot holds 0, or one more than a row of its group.

fn mix_word(hash: u32, word: u32) -> u32 {
    let product = (hash ^ word) * 0x9e3779b1u;
    let mixed = (product ^ (product >> 15u)) * 0x85ebca77u;
    return mixed ^ (mixed >> 13u);
}

fn claim_slot(row: u32) -> u32 {
    var slot = first_slot(row) & uniforms.last_slot;
    var is_found = false;
    while !is_found {
        let held = slots(slot);
        if held == 0u {
            is_found = slots_replace(slot, 0u, row + 1u).replaced;
        } else if compare_keys(held - 1u, row) == 0 {
            if row + 1u < held {
                slots_min(slot, row + 1u);
            }
            is_found = true;
        } else {
            slot = (slot + 1u) & uniforms.last_slot;
        }
    }
    return slot;
}

@compute @workgroup_size(GROUP)
fn claim_slots(thread: Thread) {
    for (var row = first_index(thread); row < uniforms.rows; row += STRIDE) {
        set_leaders(row, claim_slot(row));
        measure_terms(row);
    }
}

@compute @workgroup_size(GROUP)
fn count_leaders(thread: Thread) {
    for (var row = first_index(thread); row < uniforms.rows; row += STRIDE) {
        let leader = slots(leaders(row)) - 1u;
        set_leaders(row, leader);
        set_counts(row, u32(leader == row));
    }
}
