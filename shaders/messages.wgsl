// On a cluster, moves pending vertices between a traversal and the host. A message is four numbers: the
// low and high half of a word, a vertex, and its parent.
// The method supplies word_of(vertex), parent_of(vertex) and apply_message(src, dst, word).

// Fills in the messages whose vertices the host has listed.
@compute @workgroup_size(GROUP)
fn collect_messages(thread: Thread) {
    for (var message = first_index(thread); message < uniforms.messages; message += STRIDE) {
        let vertex = messages(4u * message + 2u);
        let word = word_of(vertex);
        set_messages(4u * message, u32(word));
        set_messages(4u * message + 1u, u32(word >> 16u >> 16u));
        set_messages(4u * message + 3u, parent_of(vertex));
    }
}

// Other machines' vertices count as processed once they are sent.
@compute @workgroup_size(GROUP)
fn pass_over_foreign(thread: Thread) {
    for (var at = first_index(thread); at < groups_for(uniforms.vertices, 32u); at += STRIDE) {
        set_reached(at, reached(at) | (pending(at) & ~own(at)));
        set_pending(at, pending(at) & own(at));
    }
}

@compute @workgroup_size(GROUP)
fn apply_messages(thread: Thread) {
    for (var message = first_index(thread); message < uniforms.messages; message += STRIDE) {
        let word = Word(messages(4u * message)) | (Word(messages(4u * message + 1u)) << 16u << 16u);
        apply_message(messages(4u * message + 3u), messages(4u * message + 2u), word);
    }
    finish_thread();
}
