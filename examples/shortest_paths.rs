//! Compiles a bundled program once, and runs it from several sources.
//!
//!     cargo run --release --example shortest_paths -- GRAPH SOURCE...

use graphq::{Engine, Graph, SortKey, Value, algorithms};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, sources @ ..] = &arguments[..] else { return Err("expected GRAPH SOURCE...".into()) };

    let mut engine = Engine::new();
    engine.bind_graph(Graph::open(path)?);
    engine.set_text("source", sources.first().ok_or("expected a source")?);
    let sssp = engine.compile(algorithms::SSSP)?;
    for source in sources {
        engine.set_text("source", source);
        engine.execute(&sssp)?;
        let distances = engine.table("Distance")?;
        let farthest = distances.sorted(&[SortKey::descending("distance")], Some(1))?;
        for (vertex, distance) in farthest.rows::<(Value, f64)>()? {
            println!(
                "{source} reaches {} vertices; the farthest is {vertex}, at {distance}",
                distances.len()
            );
        }
    }
    Ok(())
}
