// The whole group must call it together, for consecutive vertices. The host reads the bitmap in
// words of 64 bits, so the last of those is written in full.
fn mark_presence(vertex: u32, is_present: bool) {
    if MARKS_PRESENCE {
        let bits = pack_bits(is_present, vertex % GROUP);
        if vertex % 32u == 0u && vertex - vertex % 64u < uniforms.vertices {
            set_presence(vertex / 32u, bits);
        }
    }
}
