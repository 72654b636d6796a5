// Adds to a 64-bit count, held as two words because not every device has wide atomics.
fn credit(slot: u32, amount: u32) {
    if amount > 0u {
        if matches_add(2u * slot, amount) > ~amount {
            matches_add(2u * slot + 1u, 1u);
        }
    }
}

var<private> uncredited = 0u;

fn count_in_total(amount: u32) {
    if amount > ~uncredited {
        credit_total(0u);
    }
    uncredited += amount;
}

// A total is spread over many slots, so that threads seldom contend for one.
fn credit_total(scatter: u32) {
    credit(scatter % TOTAL_SLOTS, uncredited);
    uncredited = 0u;
}
