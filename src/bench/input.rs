//! The graph that a benchmark uses when it is given none.

use crate::engine::Engine;
use crate::error::Result;
use crate::formats::{Family, Generator, Graph};

/// Generates a weighted Kronecker graph of `2^scale` vertices, and binds it.
/// It goes through a temporary `.csr` file, as some layouts are made only for those.
pub fn bind_kronecker(engine: &mut Engine, scale: u32) -> Result<&Graph> {
    let generator = Generator { weighted: true, ..Generator::new(Family::Kronecker, scale) };
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("kronecker.csr");
    engine.on_threads(|| generator.write(&path, None, engine.monitor()))?;
    Ok(engine.bind_graph(Graph::open(&path)?))
}
