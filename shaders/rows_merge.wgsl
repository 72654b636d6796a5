// One pass of a stable merge sort: merges each pair of sorted runs. The step supplies compare(a, b) and WIDTH.
//
// A thread makes a few consecutive rows of the result, and finds where they start in both runs by a binary search
// (Green, McColl and Bader, "GPU merge path").

fn visit(piece: u32) {
    let first = piece * uniforms.piece;
    let left = first - first % (2u * uniforms.run);
    let right = min(left + uniforms.run, uniforms.rows);
    let end = min(right + uniforms.run, uniforms.rows);

    let before = first - left;
    var low = before - min(before, end - right);
    var high = min(before, right - left);
    while low < high {
        let taken = low + (high - low) / 2u;
        if compare(left + taken, right + before - taken - 1u) <= 0 {
            low = taken + 1u;
        } else {
            high = taken;
        }
    }

    var a = left + low;
    var b = right + before - low;
    for (var place = first; place < min(first + uniforms.piece, end); place++) {
        let takes_left = b == end || (a < right && compare(a, b) <= 0);
        let row = select(b, a, takes_left);
        for (var word = 0u; word < WIDTH; word++) {
            set_result(place * WIDTH + word, rows(row * WIDTH + word));
        }
        a += u32(takes_left);
        b += u32(!takes_left);
    }
}
