// Folds rows of lanes by group: a sparse matrix times a dense one. The rule supplies term_word(at, inner, lane),
// for the match at a place.
//
// A thread has one result of one segment, so neighbours read neighbouring cells and nothing is atomic.
// A segment is a few matches of a group, or a few partial results of a large one.

struct Segment {
    start: u32,
    end: u32,
    // A group, or after those, a row of `partials`.
    destination: u32,
}

fn segment_of(index: u32) -> Segment {
    let at = 3u * (uniforms.first_segment + index / uniforms.kept);
    return Segment(segments(at), segments(at + 1u), segments(at + 2u));
}

// Other bodies may have added to a group before.
fn deliver(segment: Segment, result: u32, total: Word) {
    if segment.destination < uniforms.groups {
        let cell = segment.destination * uniforms.kept + result;
        set_totals(cell, combine(totals(cell), total));
    } else {
        set_partials((segment.destination - uniforms.groups) * uniforms.kept + result, total);
    }
}

fn match_word(at: u32, result: u32) -> Word {
    var total = NOTHING;
    for (var lane = result; lane < uniforms.width; lane += uniforms.kept) {
        for (var inner = 0u; inner < uniforms.inner; inner++) {
            total = combine(total, term_word(at, inner, lane));
        }
    }
    return total;
}

@compute @workgroup_size(GROUP)
fn reset(thread: Thread) {
    for (var cell = first_index(thread); cell < uniforms.groups * uniforms.kept; cell += STRIDE) {
        set_totals(cell, NOTHING);
    }
}

@compute @workgroup_size(GROUP)
fn fold_matches(thread: Thread) {
    for (var index = first_index(thread); index < uniforms.results; index += STRIDE) {
        let segment = segment_of(index);
        var total = NOTHING;
        for (var at = segment.start; at < segment.end; at++) {
            total = combine(total, match_word(at, index % uniforms.kept));
        }
        deliver(segment, index % uniforms.kept, total);
    }
}

@compute @workgroup_size(GROUP)
fn fold_segments(thread: Thread) {
    for (var index = first_index(thread); index < uniforms.results; index += STRIDE) {
        let segment = segment_of(index);
        var total = NOTHING;
        for (var row = segment.start; row < segment.end; row++) {
            total = combine(total, partials(row * uniforms.kept + index % uniforms.kept));
        }
        deliver(segment, index % uniforms.kept, total);
    }
}
