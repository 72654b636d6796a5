// A binary search, printed once for each use. Within a span, the key of the item `at` must ascend.

fn SEARCH_bound(span: vec2<u32>, wanted: TYPE, is_end: bool) -> u32 {
    var low = span.x;
    var high = span.y;
    while low < high {
        let at = low + (high - low) / 2u;
        let own = OWN_KEY;
        if own < WANTED_KEY || (is_end && own == WANTED_KEY) {
            low = at + 1u;
        } else {
            high = at;
        }
    }
    return low;
}

// The items of the span that have the wanted key.
fn SEARCH(span: vec2<u32>, wanted: TYPE) -> vec2<u32> {
    let start = SEARCH_bound(span, wanted, false);
    return vec2(start, SEARCH_bound(vec2(start, span.y), wanted, true));
}
