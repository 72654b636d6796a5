//! The graph that a benchmark uses when it is given none.

use crate::engine::Engine;
use crate::error::Result;
use crate::formats::Graph;

/// Generates a weighted Kronecker graph of `2^scale` vertices, and binds it.
pub fn bind_kronecker(engine: &mut Engine, scale: u32) -> Result<&Graph> {
    engine.bind_kronecker(scale)
}
