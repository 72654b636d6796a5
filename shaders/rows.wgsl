// The rows of a matrix, cut by the host into tasks of about equal work. A group does one task.

// Consecutive rows with a team of `lanes` lanes for each, or one slice of a hub's row.
struct Task {
    first_row: u32,
    end_row: u32,
    first_edge: u32,
    end_edge: u32,
    lanes: u32,
}

struct Span {
    start: u32,
    end: u32,
}

fn task_at(index: u32) -> Task {
    let at = index * 5u;
    return Task(tasks(at), tasks(at + 1u), tasks(at + 2u), tasks(at + 3u), tasks(at + 4u));
}

// The part of a row that belongs to a task.
fn edges_of(task: Task, row: u32) -> Span {
    return Span(max(offsets(row), task.first_edge), min(offsets(row + 1u), task.end_edge));
}
