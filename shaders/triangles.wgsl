// Counts each triangle low < middle < high, by stored number, at its middle vertex.
//
// Hubs have the lowest numbers, so the part of a row below some vertex is short. The group marks
// the middle's lower neighbours in shared memory. A team then takes each higher neighbour, and
// looks up the start of that one's row in the marks.

// Vertices below uniforms.exact_marks have a mark each. The others share hashed marks.
const HASHED_MARKS = 16384u;
const MARK_WORDS = (EXACT_MARKS + HASHED_MARKS) / 32u;
const TEAM = 8u;
// Rows that get fewer lanes than this are too short to be worth marking.
const MARKED_LANES = 8u;

var<workgroup> marks: array<atomic<u32>, MARK_WORDS>;
var<workgroup> lower_end: atomic<u32>;

fn mark_of(vertex: u32) -> u32 {
    return select(EXACT_MARKS + vertex % HASHED_MARKS, vertex, vertex < uniforms.exact_marks);
}

fn holds(edges: Span, vertex: u32) -> bool {
    var start = edges.start;
    var end = edges.end;
    while start < end {
        let half = start + (end - start) / 2u;
        let neighbor = neighbors(half);
        if neighbor == vertex {
            return true;
        } else if neighbor < vertex {
            start = half + 1u;
        } else {
            end = half;
        }
    }
    return false;
}

fn count_low(low: u32) -> u32 {
    if BY_VERTEX {
        credit(low, 1u);
    }
    return 1u;
}

fn count_edge(middle: u32, high: u32, triangles: u32) {
    if BY_VERTEX {
        credit(middle, triangles);
        credit(high, triangles);
    } else {
        count_in_total(triangles);
    }
}

fn probe(low: u32, middle: u32, lower: Span) -> u32 {
    let mark = mark_of(low);
    if low >= middle || !has_bit(atomicLoad(&marks[mark / 32u]), mark) {
        return 0u;
    }
    if low >= uniforms.exact_marks {
        if !holds(lower, low) {
            return 0u;
        }
    }
    return count_low(low);
}

// The row holds `middle`, so its last neighbour ends the scan, and may be read again and again.
fn probe_row(high: u32, middle: u32, lower: Span, lane: u32) -> u32 {
    let last = offsets(high + 1u) - 1u;
    var triangles = 0u;
    for (var edge = offsets(high) + lane; ; edge += 4u * TEAM) {
        let a = neighbors(min(edge, last));
        let b = neighbors(min(edge + TEAM, last));
        let c = neighbors(min(edge + 2u * TEAM, last));
        let d = neighbors(min(edge + 3u * TEAM, last));
        triangles += probe(a, middle, lower) + probe(b, middle, lower);
        triangles += probe(c, middle, lower) + probe(d, middle, lower);
        if d >= middle {
            break;
        }
    }
    return triangles;
}

// The whole group must call it together, with no mark set.
fn count_by_marks(middle: u32, edges: Span, lane: u32) {
    let start = offsets(middle);
    var own_end = 0u;
    for (var edge = start + lane; edge < edges.end; edge += GROUP) {
        let low = neighbors(edge);
        if low >= middle {
            break;
        }
        atomicOr(&marks[mark_of(low) / 32u], bit_of(mark_of(low)));
        own_end = edge + 1u;
    }
    if own_end > 0u {
        atomicMax(&lower_end, own_end);
    }
    workgroupBarrier();
    let lower = Span(start, max(start, atomicLoad(&lower_end)));
    for (var edge = max(edges.start, lower.end) + lane / TEAM; edge < edges.end; edge += GROUP / TEAM) {
        let high = neighbors(edge);
        if high > middle {
            count_edge(middle, high, probe_row(high, middle, lower, lane % TEAM));
        }
    }
    workgroupBarrier();
    for (var edge = lower.start + lane; edge < lower.end; edge += GROUP) {
        atomicStore(&marks[mark_of(neighbors(edge)) / 32u], 0u);
    }
    workgroupBarrier();
}

// Both rows hold a vertex that is not below `middle`, so neither runs out.
fn count_by_merging(middle: u32, high: u32) -> u32 {
    var triangles = 0u;
    var left = offsets(middle);
    var right = offsets(high);
    loop {
        let a = neighbors(left);
        let b = neighbors(right);
        if max(a, b) >= middle {
            break;
        }
        if a == b {
            triangles += count_low(a);
        }
        left += u32(a <= b);
        right += u32(b <= a);
    }
    return triangles;
}

fn count_short_rows(task: Task, lane: u32) {
    for (var middle = task.first_row + lane / task.lanes; middle < task.end_row; middle += GROUP / task.lanes) {
        let edges = edges_of(task, middle);
        for (var edge = edges.start + lane % task.lanes; edge < edges.end; edge += task.lanes) {
            let high = neighbors(edge);
            if high > middle {
                count_edge(middle, high, count_by_merging(middle, high));
            }
        }
    }
}

fn count_long_rows(task: Task, lane: u32) {
    for (var word = lane; word < MARK_WORDS; word += GROUP) {
        atomicStore(&marks[word], 0u);
    }
    atomicStore(&lower_end, 0u);
    workgroupBarrier();
    for (var middle = task.first_row; middle < task.end_row; middle++) {
        let edges = edges_of(task, middle);
        if edges.start < edges.end {
            if neighbors(edges.end - 1u) > middle {
                count_by_marks(middle, edges, lane);
            }
        }
    }
}

@compute @workgroup_size(GROUP)
fn count_triangles(thread: Thread) {
    let task = task_at(group_index(thread));
    if task.lanes < MARKED_LANES {
        count_short_rows(task, thread.lane);
    } else {
        count_long_rows(task, thread.lane);
    }
    credit_total(first_index(thread));
}
