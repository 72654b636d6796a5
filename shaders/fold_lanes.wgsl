var<workgroup> lane_words: array<Word, GROUP>;

// Combines the words of each team of `lanes` neighbouring lanes, a power of two.
// The whole group must call it together.
fn fold_lanes(own: Word, lane: u32, lanes: u32) -> Word {
    var total = own;
    for (var stride = 1u; stride < min(lanes, SUBGROUP); stride *= 2u) {
        total = combine(total, exchange_word(total, stride));
    }
    for (var stride = SUBGROUP; stride < lanes; stride *= 2u) {
        workgroupBarrier();
        lane_words[lane] = total;
        workgroupBarrier();
        total = combine(total, lane_words[lane ^ stride]);
    }
    return total;
}

// Combines partials `start` to `end`. The whole group must call it together.
fn fold_partials(start: u32, end: u32, lane: u32) -> Word {
    var total = NOTHING;
    for (var at = start + lane; at < end; at += GROUP) {
        total = combine(total, partials(at));
    }
    return fold_lanes(total, lane, GROUP);
}
