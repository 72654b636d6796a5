// Folds each row into the CELLS cells of its group, which start at zero, and then writes a row for each group.
// The step supplies fold_row(row, leader, cell), store_group(group, leader, cell) and compare_for(fold, a, b).

// The cell of a minimum or maximum holds the best row so far, or 0 while that is the leader.
fn winner(held: u32, leader: u32) -> u32 {
    return max(held, leader);
}

// Only a strictly better row takes the cell, and rows that tie are alike, so the schedule does not show.
fn contend(cell: u32, fold: u32, row: u32, leader: u32) {
    var held = cells(cell);
    while compare_for(fold, row, winner(held, leader)) < 0 {
        let replacement = cells_replace(cell, held, row);
        held = select(replacement.found, row, replacement.replaced);
    }
}

@compute @workgroup_size(GROUP)
fn fold_rows(thread: Thread) {
    for (var row = first_index(thread); row < uniforms.rows; row += STRIDE) {
        let leader = leaders(row);
        fold_row(row, leader, places(leader) * CELLS);
    }
}

@compute @workgroup_size(GROUP)
fn store_groups(thread: Thread) {
    for (var row = first_index(thread); row < uniforms.rows; row += STRIDE) {
        if leaders(row) == row {
            store_group(places(row), row, places(row) * CELLS);
        }
    }
}
