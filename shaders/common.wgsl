// What every shader starts with.
//
// The host declares the rest. An array `a` may span several bindings, so it is reached through
// functions: a(i), set_a(i, x), and the atomic a_min, a_or, a_add and a_replace. `uniforms` holds
// sizes and the rule's constants. ensure(condition) sends the whole call back to the CPU if the
// condition fails.

struct Thread {
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) group_in_turn: vec3<u32>,
}

// A dispatch has at most MOST_GROUPS groups, so threads step through longer arrays.
const STRIDE = MOST_GROUPS * GROUP;

// The host may cut a long dispatch into turns, to which the groups are dealt like cards.
fn group_index(thread: Thread) -> u32 {
    return thread.group_in_turn.x * uniforms.turns + uniforms.turn;
}

fn first_index(thread: Thread) -> u32 {
    return group_index(thread) * GROUP + thread.lane;
}

fn groups_for(items: u32, per_group: u32) -> u32 {
    return (items + per_group - 1u) / per_group;
}

fn bit_of(vertex: u32) -> u32 {
    return 1u << (vertex % 32u);
}

fn has_bit(bits: u32, vertex: u32) -> bool {
    return (bits & bit_of(vertex)) != 0u;
}

// What a_replace(i, expected, x) found there. It may fail to replace even the expected value.
struct Replacement {
    found: u32,
    replaced: bool,
}
