// A worst-case optimal join. Each thread binds the first two variables to the ends of an edge,
// and searches for the others depth first, always stepping through the shortest candidate row.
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

fn row_of(side: u32, vertex: u32) -> Run {
    return Run(side, offset_in(side, vertex), offset_in(side, vertex + 1u));
}

// The part of a run from `vertex` on.
fn at_least(run: Run, vertex: u32) -> Run {
    var start = run.start;
    var end = run.end;
    while start < end {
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

fn search() {
    var runs: array<Run, VARIABLES>;
    var depth = 2u;
    runs[depth] = candidates(depth);
    while depth >= 2u {
        let run = runs[depth];
        if run.start == run.end {
            depth--;
            continue;
        }
        runs[depth].start++;
        bound[depth] = neighbor_in(run.side, run.start);
        if !passes(depth) {
            continue;
        }
        if depth + 1u == VARIABLES {
            count_match();
        } else {
            depth++;
            runs[depth] = candidates(depth);
        }
    }
}

fn is_wanted(row: u32) -> bool {
    bound[0] = row;
    return passes(0u);
}

fn visit(row: u32, neighbor: u32) {
    bound[1] = neighbor;
    if passes(1u) {
        search();
        credit_total(row + neighbor);
    }
}
