// How buckets.wgsl lowers a vertex's word, if the device can do that in one atomic operation.

fn relax(dst: u32, word: Word) {
    if word < words(dst) {
        if word < words_min(dst, word) {
            pending_or(dst / 32u, bit_of(dst));
            least_seen = min(least_seen, word);
        }
    }
}

fn finish_thread() {
    if least_seen != NOTHING && least_seen < window(LEAST_PENDING) {
        window_min(LEAST_PENDING, least_seen);
    }
}
