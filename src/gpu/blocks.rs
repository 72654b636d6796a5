//! The cache-blocked layout of `blocks.wgsl`, which the device builds and keeps with the matrix.

use std::sync::Arc;

use super::Context;
use super::device::DeviceArray;
use super::wgsl::{GROUP, Scalar, Shader, template};
use crate::attempt::Attempt;
use crate::error::ErrorKind;
use crate::storage::{Csr, Dictionary};

/// More would give a block more edges to sort, and so better locality, but make fewer blocks to
/// share out. It also bounds the terms that a float sum adds one after another.
const SLOT_EDGES: usize = 128;
/// Wider groups mean fewer blocks at a time, which leaves each more of the cache.
const MOST_LANES: u32 = 512;
const SLOT_BITS: u32 = 12;
const WINDOW: usize = 1 << (u32::BITS - SLOT_BITS);
/// For each edge: two passes, and a search among the rows of its block, which are in cache.
const SORT_STEPS: u64 = 4;

pub(super) struct Blocks {
    entries: Arc<DeviceArray>,
    windows: Arc<DeviceArray>,
    lanes: u32,
    pub len: usize,
}

impl Blocks {
    pub fn slots(&self) -> usize {
        self.len << SLOT_BITS
    }

    pub fn bind(&self, shader: &mut Shader) {
        self.describe(shader);
        shader.define("BLOCK_LANES", format_args!("{}u", self.lanes));
        shader.reads("entries", &self.entries);
        shader.reads("windows", &self.windows);
    }

    fn describe(&self, shader: &mut Shader) {
        shader.code(template!("blocks"));
        shader.define("SLOT_EDGES", format_args!("{SLOT_EDGES}u"));
        shader.define("SLOT_BITS", format_args!("{SLOT_BITS}u"));
        shader.size("blocks", self.len);
        shader.size("windows", (self.windows.len - 1) / self.len);
    }
}

impl Context {
    /// `None` if there are too many vertices, or no room for a second copy of the edges.
    pub(super) fn blocks(&self, csr: &Csr, ids: &Dictionary) -> Attempt<Arc<Option<Blocks>>> {
        self.cached(&csr.neighbors, || {
            let (edges, windows) = (csr.neighbors.len(), ids.len().div_ceil(WINDOW));
            if windows >= GROUP {
                return Ok(None);
            }
            let mut shader = Shader::default();
            self.bind_rows(&mut shader, "", csr)?;
            let entries = match self.memory.zeros(Scalar::U32, edges) {
                Err(error) if error.kind() == ErrorKind::Memory => return Ok(None),
                entries => entries?,
            };
            let len = (edges / SLOT_EDGES + ids.len()).div_ceil(1 << SLOT_BITS);
            let lanes = self.memory.device.widest_group().min(MOST_LANES);
            let blocks =
                Blocks { entries, lanes, windows: self.memory.zeros(Scalar::U32, len * windows + 1)?, len };
            blocks.describe(&mut shader);
            shader.code(template!("sort_blocks"));
            shader.writes("entries", &blocks.entries);
            shader.writes("windows", &blocks.windows);
            self.memory.run(&[self
                .compile(shader, ids)?
                .striding("sort_blocks", len)
                .costing(SORT_STEPS * edges as u64)])?;
            Ok(Some(blocks))
        })
    }
}
