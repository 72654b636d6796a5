// For work whose cost the host cannot know. Each of uniforms.threads threads takes its share of steps,
// saves its state and returns. The host runs the entry point again until no thread pauses.

var<private> spent = 0u;

fn spend(steps: u32) {
    spent += steps;
}

// To be asked only while the thread has work left.
fn must_pause() -> bool {
    if spent < uniforms.share {
        return false;
    }
    set_paused(0u, 1u);
    return true;
}
