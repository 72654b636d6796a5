// Decides, on the device, how each round of a traversal runs and on how many groups.

fn take_count(place: u32) -> u32 {
    let count = counts(place);
    set_counts(place, 0u);
    return count;
}

fn launch(place: u32, groups: u32) {
    set_commands(place, groups_for(min(groups, MOST_GROUPS), uniforms.round_turns));
    set_commands(place + 1u, 1u);
    set_commands(place + 2u, 1u);
}

fn launch_expansion() {
    for (var queue = SHORT_ROWS; queue <= SLICES; queue++) {
        set_commands(queue, take_count(queue));
    }
    launch(EXPANSION, expansion_groups());
}

@compute @workgroup_size(1)
fn plan_round() {
    let edges = take_count(FRONTIER_EDGES);
    let explored = commands(EXPLORED) + min(edges, ~commands(EXPLORED));
    set_commands(EXPLORED, explored);
    set_commands(SETTLED, u32(take_count(FRONTIER_VERTICES) == 0u));

    // A pull looks at every vertex, and at worst at every edge that is still unexplored.
    let pull_cost = f32(uniforms.edges - min(explored, uniforms.edges)) + f32(uniforms.vertices);
    let pulling = f32(edges) * f32(uniforms.pull_edge_share) > pull_cost;
    set_commands(PULLING, u32(pulling));
    launch(PULL, select(0u, groups_for(uniforms.vertices, GROUP), pulling));
    launch_expansion();
}

// A pull queues the rows that it gave up on, in place of the frontier's.
@compute @workgroup_size(1)
fn plan_rest_of_pull() {
    if commands(PULLING) != 0u {
        launch_expansion();
    }
}
