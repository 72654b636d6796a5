//! The commonest words of the project's licence.
//!
//!     cargo run --example word_count

use graphq::collections::List;
use graphq::{Engine, Result};

/// The `count` commonest words, in lower case, each with how often it occurs.
pub fn commonest(lines: &List<String>, count: i64) -> List<(String, i64)> {
    let words = lines.flat_map_with(|line| {
        line.split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    });
    let counts = words.group_by(|word| word).map(|(word, copies)| (word, copies.len()));
    counts.sort_by_descending(|(_, times)| times).take(count)
}

/// Prints ten words.
pub fn main() -> Result<()> {
    let lines = List::lines(concat!(env!("CARGO_MANIFEST_DIR"), "/LICENSE"));
    for (word, times) in Engine::new().collect(commonest(&lines, 10))? {
        println!("{times:4} {word}");
    }
    Ok(())
}
