//! Edges that wait to be sorted, in memory or bit-packed on disk.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use crate::error::{Error, Result};
use crate::storage::graph::{WeightKind, Weights};
use crate::storage::pipeline::lock;
use crate::storage::{Buffer, Workspace};

/// The edges of one unit of parallel work.
pub(crate) const BLOCK_EDGES: usize = 1 << 16;

/// A new spill file is begun after this much, so that disk is freed as edges are read back.
const LEAST_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone)]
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

    fn bytes(&self) -> u64 {
        (2 * size_of_val(&*self.sources) + self.weights.bytes().len()) as u64
    }
}

/// Blocks in memory while the workspace allows it, and on disk from then on.
#[derive(Clone, Default)]
pub(super) struct Spool {
    held: Vec<EdgeBlock>,
    spilled: Vec<Page>,
    spilled_bytes: u64,
}

impl Spool {
    pub fn push(&mut self, block: EdgeBlock, workspace: &Workspace) -> Result<()> {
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

    fn spill(&mut self, block: &EdgeBlock, workspace: &Workspace) -> Result<()> {
        let file = match self.spilled.last() {
            Some(last) if last.offset < LEAST_FILE_BYTES.max(self.spilled_bytes / 8) => last.file.clone(),
            _ => Arc::new(Mutex::new(workspace.spill_file()?)),
        };
        let page = Page::write(block, file, workspace)?;
        self.spilled_bytes += page.bytes() as u64;
        self.spilled.push(page);
        Ok(())
    }

    /// The disk that reading every block will free.
    pub fn spilled_bytes(&self) -> u64 {
        self.spilled_bytes
    }

    /// The blocks, with each vertex `v` replaced by `renumbered[v]`.
    pub fn into_blocks(self, renumbered: &[u32]) -> Vec<PendingBlock<'_>> {
        let codes = |codes: &[u32]| codes.iter().map(|&code| renumbered[code as usize]).collect();
        let renumber = move |EdgeBlock { sources, targets, weights }| EdgeBlock {
            sources: codes(&sources),
            targets: codes(&targets),
            weights,
        };
        let held = self.held.into_iter().map(|block| Box::new(move || Ok(renumber(block))) as PendingBlock);
        held.chain(self.spilled.into_iter().map(|page| Box::new(move || page.read().map(renumber)) as _))
            .collect()
    }
}

/// A block in a spill file: its weights, then each pair of ends in as few bits as hold them.
#[derive(Clone)]
pub(super) struct Page {
    file: Arc<Mutex<File>>,
    offset: u64,
    edges: usize,
    least_source: u32,
    source_bits: u32,
    target_bits: u32,
    kind: WeightKind,
}

impl Page {
    pub fn write(block: &EdgeBlock, file: Arc<Mutex<File>>, workspace: &Workspace) -> Result<Self> {
        let bits = |codes: &[u32], least| codes.iter().map(|code| code - least).max().map_or(0, bit_width);
        let least_source = block.sources.iter().copied().min().unwrap_or(0);
        let (source_bits, target_bits) = (bits(&block.sources, least_source), bits(&block.targets, 0));
        let mut words: Vec<u64> = Vec::with_capacity(block.sources.len() + 2);
        let (mut pending, mut filled) = (0u128, 0);
        for (&source, &target) in block.sources.iter().zip(&*block.targets) {
            pending |=
                u128::from(u64::from(source - least_source) << target_bits | u64::from(target)) << filled;
            filled += source_bits + target_bits;
            if filled >= u64::BITS {
                words.push(pending as u64);
                (pending, filled) = (pending >> u64::BITS, filled - u64::BITS);
            }
        }
        // The extra word lets the reader always take two.
        words.extend([pending as u64, 0]);
        let append = |file: &mut File| {
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(block.weights.bytes())?;
            file.write_all(bytemuck::cast_slice(&words)).map(|()| offset)
        };
        let offset = append(&mut lock(&file)).map_err(|error| workspace.disk_error(error))?;
        let (edges, kind) = (block.sources.len(), block.weights.kind());
        Ok(Self { file, offset, edges, least_source, source_bits, target_bits, kind })
    }

    fn words(&self) -> usize {
        self.edges * (self.source_bits + self.target_bits) as usize / 64 + 2
    }

    fn bytes(&self) -> usize {
        self.edges * self.kind.width() + self.words() * 8
    }

    pub fn read(self) -> Result<EdgeBlock> {
        let weight_bytes = self.edges * self.kind.width();
        let (mut weights, mut words) = (vec![0u64; weight_bytes.div_ceil(8)], vec![0u64; self.words()]);
        {
            let mut file = lock(&self.file);
            file.seek(SeekFrom::Start(self.offset))?;
            file.read_exact(&mut bytemuck::cast_slice_mut(&mut weights)[..weight_bytes])?;
            file.read_exact(bytemuck::cast_slice_mut(&mut words))?;
        }
        let field = |edge: usize, skipped: u32, bits: u32| {
            let start = edge * (self.source_bits + self.target_bits) as usize + skipped as usize;
            let both = u128::from(words[start / 64 + 1]) << 64 | u128::from(words[start / 64]);
            ((both >> (start % 64)) as u64 & ((1 << bits) - 1)) as u32
        };
        let weights = Buffer::from(weights).regroup::<u8>();
        let weights = weights.and_then(|bytes| Weights::from_bytes(self.kind, &bytes.slice(0..weight_bytes)));
        Ok(EdgeBlock {
            sources: (0..self.edges)
                .map(|i| self.least_source + field(i, self.target_bits, self.source_bits))
                .collect(),
            targets: (0..self.edges).map(|i| field(i, 0, self.target_bits)).collect(),
            weights: weights.ok_or_else(|| Error::internal("misaligned weights"))?,
        })
    }
}

pub(super) fn bit_width(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}
