// Calls visit(row, neighbor) for each edge of each row that is_wanted(row).

@compute @workgroup_size(GROUP)
fn each_edge(thread: Thread) {
    let task = task_at(group_index(thread));
    for (var row = task.first_row + thread.lane / task.lanes; row < task.end_row; row += GROUP / task.lanes) {
        if is_wanted(row) {
            let edges = edges_of(task, row);
            for (var edge = edges.start + thread.lane % task.lanes; edge < edges.end; edge += task.lanes) {
                visit(row, neighbors(edge));
            }
        }
    }
}
