//! Edges that wait to be sorted, in memory or on disk.

use std::sync::{Arc, Mutex};

use super::packed::{Packed, Page};
use crate::error::Result;
use crate::storage::graph::Weights;
use crate::storage::{Buffer, Workspace};

/// The edges of one unit of parallel work.
pub(in crate::storage::graph) const BLOCK_EDGES: usize = 1 << 16;

/// A new spill file is begun after this much, so that disk is freed as edges are read back.
const LEAST_FILE_BYTES: u64 = 256 << 20;

pub(crate) struct EdgeBlock {
    pub sources: Buffer<u32>,
    pub targets: Buffer<u32>,
    pub weights: Weights,
}

/// A block that is read or computed by the thread that takes it.
pub(crate) type PendingBlock<'a> = Box<dyn FnOnce() -> Result<EdgeBlock> + Send + 'a>;

impl EdgeBlock {
    pub fn reversed(self) -> Self {
        Self { sources: self.targets, targets: self.sources, weights: self.weights }
    }

    /// Replaces each vertex `v` by `numbers[v]`.
    pub(super) fn renumbered(self, numbers: &[u32]) -> Self {
        let codes = |codes: &[u32]| codes.iter().map(|&code| numbers[code as usize]).collect();
        Self { sources: codes(&self.sources), targets: codes(&self.targets), weights: self.weights }
    }
}

/// Blocks in memory while the workspace allows it, and on disk from then on.
#[derive(Clone, Default)]
pub(super) struct Spool {
    held: Vec<Packed>,
    spilled: Vec<Page>,
    spilled_bytes: u64,
}

impl Spool {
    pub fn push(&mut self, block: &EdgeBlock, workspace: &Workspace) -> Result<()> {
        let block = Packed::new(block);
        if self.spilled.is_empty() && workspace.claim(block.bytes()) {
            self.held.push(block);
            return Ok(());
        }
        self.spill_held(workspace)?;
        self.spill(&block, workspace)
    }

    pub fn spill_held(&mut self, workspace: &Workspace) -> Result<()> {
        std::mem::take(&mut self.held).into_iter().try_for_each(|block| {
            workspace.release(block.bytes());
            self.spill(&block, workspace)
        })
    }

    fn spill(&mut self, block: &Packed, workspace: &Workspace) -> Result<()> {
        let file = match self.spilled.last() {
            Some(last) if last.offset < LEAST_FILE_BYTES.max(self.spilled_bytes / 8) => last.file.clone(),
            _ => Arc::new(Mutex::new(workspace.spill_file()?)),
        };
        let page = block.spill(file, workspace)?;
        self.spilled_bytes += block.bytes();
        self.spilled.push(page);
        Ok(())
    }

    /// The disk that reading every block will free.
    pub fn spilled_bytes(&self) -> u64 {
        self.spilled_bytes
    }

    /// The blocks, each as `change` leaves it on the thread that takes it.
    pub fn into_blocks(self, change: &(dyn Fn(EdgeBlock) -> EdgeBlock + Sync)) -> Vec<PendingBlock<'_>> {
        let held =
            self.held.into_iter().map(|block| Box::new(move || block.unpack().map(change)) as PendingBlock);
        held.chain(self.spilled.into_iter().map(|page| Box::new(move || page.read().map(change)) as _))
            .collect()
    }
}
