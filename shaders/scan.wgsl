// Exclusive prefix sums of `counts`, in place. A thread takes a run of consecutive counts.
// Sums saturate, so that a total which does not fit still reads as too large.

var<workgroup> sums: array<u32, GROUP>;

fn plus(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// The sum of the lanes before this one, and of them all. The whole group must call it together.
fn scan_lanes(own: u32, lane: u32) -> vec2<u32> {
    sums[lane] = own;
    workgroupBarrier();
    for (var stride = 1u; stride < GROUP; stride *= 2u) {
        let earlier = select(0u, sums[max(lane, stride) - stride], lane >= stride);
        workgroupBarrier();
        sums[lane] = plus(sums[lane], earlier);
        workgroupBarrier();
    }
    return vec2(select(0u, sums[max(lane, 1u) - 1u], lane > 0u), sums[GROUP - 1u]);
}

fn run_of(index: u32, length: u32, items: u32) -> vec2<u32> {
    return min(vec2(index, index + 1u) * length, vec2(items));
}

@compute @workgroup_size(GROUP)
fn sum_runs(thread: Thread) {
    let run = run_of(first_index(thread), uniforms.run, uniforms.counts);
    var sum = 0u;
    for (var at = run.x; at < run.y; at++) {
        sum = plus(sum, counts(at));
    }
    let scanned = scan_lanes(sum, thread.lane);
    set_run_starts(first_index(thread), scanned.x);
    if thread.lane == 0u {
        set_group_starts(group_index(thread), scanned.y);
    }
}

// On one group.
@compute @workgroup_size(GROUP)
fn scan_groups(thread: Thread) {
    let run = run_of(thread.lane, groups_for(uniforms.groups, GROUP), uniforms.groups);
    var sum = 0u;
    for (var at = run.x; at < run.y; at++) {
        sum = plus(sum, group_starts(at));
    }
    let scanned = scan_lanes(sum, thread.lane);
    sum = scanned.x;
    for (var at = run.x; at < run.y; at++) {
        let own = group_starts(at);
        set_group_starts(at, sum);
        sum = plus(sum, own);
    }
    if thread.lane == 0u {
        set_counts(uniforms.counts, scanned.y);
        set_total(0u, scanned.y);
    }
}

@compute @workgroup_size(GROUP)
fn scan_runs(thread: Thread) {
    let run = run_of(first_index(thread), uniforms.run, uniforms.counts);
    var sum = plus(group_starts(group_index(thread)), run_starts(first_index(thread)));
    for (var at = run.x; at < run.y; at++) {
        let own = counts(at);
        set_counts(at, sum);
        sum = plus(sum, own);
    }
}
