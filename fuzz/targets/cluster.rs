//! Messages between nodes, as bytes. The target seeds its own corpus, which is its last argument.
#![no_main]

use std::path::PathBuf;

use graphq_fuzz::judged;

fn seed() {
    let Some(corpus) = std::env::args().next_back().map(PathBuf::from).filter(|path| path.is_dir()) else {
        return;
    };
    for (index, message) in graphq::sound_messages().unwrap().iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{index}")), message).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: seed(), |bytes: &[u8]| {
    judged(graphq::examine_message(bytes));
});
