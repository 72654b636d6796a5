// What the steps of a traversal tell each other, so that rounds need no help from the host.

// A frontier's rows are queued by length: one lane takes a short row, a team takes a medium row,
// and a group takes each slice of a long one.
const SHORT_ROW = 8u;
const TEAM = 16u;

// Places in `counts`, which the workers add to.
const SHORT_ROWS = 0u;
const MEDIUM_ROWS = 1u;
const SLICES = 2u;
const FRONTIER_VERTICES = 3u;
const FRONTIER_EDGES = 4u;

// `commands`, which the planner writes, starts with the three queue lengths and goes on with these.
const PULLING = 3u;

fn expansion_groups() -> u32 {
    return commands(SLICES) + groups_for(commands(MEDIUM_ROWS), GROUP / TEAM) + groups_for(commands(SHORT_ROWS), GROUP);
}
