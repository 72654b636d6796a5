// Copies the rows whose count was 1 to their places, a word to a thread.

fn visit(at: u32) {
    let row = at / uniforms.width;
    let place = places(row);
    if places(row + 1u) > place {
        set_result(place * uniforms.width + at % uniforms.width, rows(at));
    }
}
