// Connected components by sampled union-find (Sutton, Ben-Nun and Barak, "Optimizing parallel graph
// connectivity computation via subgraph sampling"). A few edges of each vertex join most of the
// largest component, whose other edges then need no visit.
//
// A vertex's leader is never a greater vertex, so leaders form a forest whatever the schedule.
// A leader that another thread has since replaced is still an ancestor.

const SAMPLED_EDGES = 2u;

@compute @workgroup_size(GROUP)
fn link_first_edges(thread: Thread) {
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        var leader = vertex;
        if offsets(vertex) < offsets(vertex + 1u) {
            leader = min(vertex, neighbors(offsets(vertex)));
        }
        set_leaders(vertex, leader);
    }
}

// Halves the path on its way.
fn find_root(start: u32) -> u32 {
    var vertex = start;
    var leader = leaders(vertex);
    while leader != vertex {
        let next = leaders(leader);
        if next != leader {
            leaders_min(vertex, next);
        }
        vertex = leader;
        leader = next;
    }
    return vertex;
}

fn visit(row: u32, neighbor: u32) {
    var a = find_root(row);
    var b = find_root(neighbor);
    while a != b {
        let high = max(a, b);
        b = min(a, b);
        let outcome = leaders_replace(high, high, b);
        a = select(outcome.found, b, outcome.replaced);
    }
}

@compute @workgroup_size(GROUP)
fn link_sampled_edges(thread: Thread) {
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        let end = min(offsets(vertex + 1u), offsets(vertex) + SAMPLED_EDGES);
        for (var edge = offsets(vertex); edge < end; edge++) {
            visit(vertex, neighbors(edge));
        }
    }
}

@compute @workgroup_size(GROUP)
fn flatten(thread: Thread) {
    for (var vertex = first_index(thread); vertex < uniforms.vertices; vertex += STRIDE) {
        let root = find_root(vertex);
        if root != leaders(vertex) {
            leaders_min(vertex, root);
        }
    }
}

var<workgroup> samples: array<u32, GROUP>;
var<workgroup> winner: atomic<u32>;

// The commonest leader among evenly spaced vertices.
@compute @workgroup_size(GROUP)
fn find_largest(thread: Thread) {
    let own = leaders(thread.lane * (uniforms.vertices / GROUP));
    samples[thread.lane] = own;
    atomicStore(&winner, 0u);
    workgroupBarrier();
    var votes = 0u;
    for (var other = 0u; other < GROUP; other++) {
        votes += u32(samples[other] == own);
    }
    atomicMax(&winner, votes * GROUP + thread.lane);
    workgroupBarrier();
    if thread.lane == atomicLoad(&winner) % GROUP {
        set_largest(0u, own);
    }
}

// In a symmetric matrix, an edge that leaves the largest component is also in the other end's row.
fn is_wanted(row: u32) -> bool {
    return !SYMMETRIC || leaders(row) != largest(0u);
}
