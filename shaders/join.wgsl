// A worst-case optimal join. Each thread binds the first two variables to the ends of an edge,
// and searches for the others depth first, always stepping through the shortest candidate row.
// One edge may have any number of matches, so a thread can pause at any step.
//
// The pattern supplies candidates(depth), passes(depth), count_match(), and the matrices
// as offset_in(side, vertex) and neighbor_in(side, edge).

// Part of a sorted row of one matrix.
struct Run {
    side: u32,
    start: u32,
    end: u32,
}

var<private> bound: array<u32, VARIABLES>;
// The candidates that are left for each variable after the second.
var<private> runs: array<Run, VARIABLES>;

fn row_of(side: u32, vertex: u32) -> Run {
    return Run(side, offset_in(side, vertex), offset_in(side, vertex + 1u));
}

// The part of a run from `vertex` on.
fn at_least(run: Run, vertex: u32) -> Run {
    var start = run.start;
    var end = run.end;
    while start < end {
        spend(1u);
        let half = start + (end - start) / 2u;
        if neighbor_in(run.side, half) < vertex {
            start = half + 1u;
        } else {
            end = half;
        }
    }
    return Run(run.side, start, run.end);
}

fn below(run: Run, vertex: u32) -> Run {
    return Run(run.side, run.start, at_least(run, vertex).start);
}

fn shorter(a: Run, b: Run) -> Run {
    if b.end - b.start < a.end - a.start {
        return b;
    }
    return a;
}

fn in_row(side: u32, row: u32, vertex: u32) -> bool {
    let rest = at_least(row_of(side, row), vertex);
    if rest.start == rest.end {
        return false;
    }
    return neighbor_in(side, rest.start) == vertex;
}

// The row that holds an edge of the first matrix.
fn row_at(edge: u32) -> u32 {
    var low = 0u;
    var high = uniforms.vertices - 1u;
    while low < high {
        spend(1u);
        let half = high - (high - low) / 2u;
        if offset_in(FIRST_SIDE, half) <= edge {
            low = half;
        } else {
            high = half - 1u;
        }
    }
    return low;
}

// Whether the edge's ends suit the first two variables.
fn bind_edge(edge: u32) -> bool {
    bound[0] = row_at(edge);
    bound[1] = neighbor_in(FIRST_SIDE, edge);
    return passes(0u) && passes(1u);
}

// Whether the next candidate suits the variable.
fn bind_next(depth: u32) -> bool {
    bound[depth] = neighbor_in(runs[depth].side, runs[depth].start);
    runs[depth].start++;
    return passes(depth);
}

// How many edges a thread has taken, and the variable that it is to bind. Below 2, it takes another edge.
struct Position {
    taken: u32,
    depth: u32,
}

// A thread's state is its position, and four words for each variable. All zeros is its start.
fn place(own: u32, word: u32) -> u32 {
    return word * uniforms.threads + own;
}

fn save(own: u32, position: Position) {
    set_saved(place(own, 0u), position.taken);
    set_saved(place(own, 1u), position.depth);
    for (var depth = 0u; depth <= position.depth; depth++) {
        let at = 2u + 4u * depth;
        set_saved(place(own, at), bound[depth]);
        set_saved(place(own, at + 1u), runs[depth].side);
        set_saved(place(own, at + 2u), runs[depth].start);
        set_saved(place(own, at + 3u), runs[depth].end);
    }
}

fn restore(own: u32) -> Position {
    let position = Position(saved(place(own, 0u)), saved(place(own, 1u)));
    for (var depth = 0u; depth <= position.depth; depth++) {
        let at = 2u + 4u * depth;
        bound[depth] = saved(place(own, at));
        runs[depth] = Run(saved(place(own, at + 1u)), saved(place(own, at + 2u)), saved(place(own, at + 3u)));
    }
    return position;
}

@compute @workgroup_size(GROUP)
fn search(thread: Thread) {
    let own = first_index(thread);
    var at = restore(own);
    loop {
        let edge = at.taken * uniforms.threads + own;
        if at.depth < 2u && edge >= uniforms.edges {
            break;
        }
        if must_pause() {
            break;
        }
        spend(1u);
        var is_bound = false;
        if at.depth < 2u {
            at = Position(at.taken + 1u, 1u);
            is_bound = bind_edge(edge);
        } else if runs[at.depth].start == runs[at.depth].end {
            at.depth--;
        } else {
            is_bound = bind_next(at.depth);
        }
        if is_bound && at.depth + 1u == VARIABLES {
            count_match();
        } else if is_bound {
            at.depth++;
            runs[at.depth] = candidates(at.depth);
        }
    }
    save(own, at);
    credit_total(own);
}
