//! For each character of Les Misérables, the three whom they meet most, and how many those meet.
//!
//!     cargo run --example top_neighbors

use graphq::collections::{List, adjacency, neighbors};
use graphq::{Engine, ReadOptions, Result};

/// A neighbour, the weight of the edge to it, and its own number of neighbours.
type Neighbor = (String, f64, i64);

/// Each vertex with its `count` heaviest neighbours.
pub fn heaviest(count: i64) -> List<(String, Vec<Neighbor>)> {
    adjacency::<String>().map(|(vertex, edges)| {
        let top = edges.sort_by_descending(|(_, weight)| weight).take(count);
        (vertex, top.map(|(neighbor, weight)| (neighbor.clone(), weight, neighbors(neighbor).len())))
    })
}

/// An engine with the graph bound.
pub fn on_sample_graph() -> Result<Engine> {
    let mut engine = Engine::new();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/les-miserables.csv");
    engine.read_graph(path, &ReadOptions::default().with_undirected(true))?;
    Ok(engine)
}

/// Prints a line for each character.
pub fn main() -> Result<()> {
    for (character, top) in on_sample_graph()?.collect(heaviest(3))? {
        let top: Vec<String> =
            top.iter().map(|(name, times, known)| format!("{name} ({times} times, meets {known})")).collect();
        println!("{character}: {}", top.join(", "));
    }
    Ok(())
}
