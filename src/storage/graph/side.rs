//! One direction of a graph, with the layouts that kernels read beside its rows.

use std::sync::Arc;

use bytemuck::Pod;
use rayon::prelude::*;

use super::{Csr, Tiles, Weights};
use crate::error::{Error, Result};
use crate::parallel::{ROWS_PER_TASK, pieces};
use crate::storage::{Buffer, Deferred, large_vec};

/// The edges as seen from one of their ends.
pub(crate) struct Side {
    pub csr: Deferred<Csr>,
    /// In step with `csr.neighbors`.
    pub weights: Deferred<Weights>,
    /// The start of each row, or `u32::MAX` for an empty one.
    pub first_neighbors: Deferred<Buffer<u32>>,
    /// Only from a file, since building them takes longer than many matrix products save.
    pub tiles: Deferred<Option<Tiles>>,
    /// In step with the columns of `tiles`.
    pub tile_weights: Deferred<Option<Weights>>,
    /// The first use of `csr` transposes the other side.
    pub(super) needs_sorting: bool,
}

impl Side {
    /// A side whose layouts come from `file` if it has them, and are derived otherwise.
    pub fn new(csr: Deferred<Csr>, weights: Deferred<Weights>, file: Option<Arc<dyn SectionReader>>) -> Self {
        let (rows, source) = (csr.clone(), file.clone());
        let first_neighbors = Deferred::new(move || match stored(&source, FirstNeighbors::load)? {
            Some(firsts) => Ok(firsts),
            None => rows.get().map(|csr| FirstNeighbors::of(csr, 0..csr.rows.len()).into()),
        });
        let (source, plain) = (file.clone(), weights.clone());
        let tile_weights =
            Deferred::new(move || stored(&source, |file| Tiles::load_weights(file, plain.get()?.kind())));
        let tiles = Deferred::new(move || stored(&file, Tiles::load));
        Self { csr, weights, first_neighbors, tiles, tile_weights, needs_sorting: false }
    }

    /// Whether the rows are stored or already built, so that using them costs little.
    pub fn is_at_hand(&self) -> bool {
        !self.needs_sorting || self.csr.is_known()
    }

    /// Writes the layouts that are worth keeping in a file. A symmetric graph's one side is incoming.
    pub fn store_layouts(&self, is_incoming: bool, file: &mut dyn SectionWriter) -> Result<()> {
        let csr = self.csr.get()?;
        if is_incoming && Tiles::pay(csr) {
            Tiles::store(csr, self.weights.get()?, file)?;
        }
        FirstNeighbors::store(csr, file)
    }

    /// The same rows and layouts, every weight being 1.
    pub(super) fn unweighted(&self) -> Self {
        Self {
            csr: self.csr.clone(),
            weights: Deferred::ready(Weights::Unit),
            first_neighbors: self.first_neighbors.clone(),
            tiles: self.tiles.clone(),
            tile_weights: Deferred::ready(Some(Weights::Unit)),
            needs_sorting: self.needs_sorting,
        }
    }
}

/// One side's part of a `.csr` file that is being written.
pub(crate) trait SectionWriter: Send {
    /// Adds to the section called `name`, of 20 ASCII characters at most. A new name ends
    /// the section before it.
    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<()>;
}

/// One side's part of an open `.csr` file.
pub(crate) trait SectionReader: Send + Sync {
    fn vertices(&self) -> usize;

    fn entries(&self) -> usize;

    /// A section, aligned to 64 bytes, once its checksum is verified.
    fn bytes(&self, name: &str) -> Result<Option<Buffer<u8>>>;

    /// The error for a section whose contents cannot be right.
    fn damaged(&self, name: &str) -> Error;
}

impl dyn SectionReader + '_ {
    pub fn items<T: Pod + Send + Sync>(&self, name: &str) -> Result<Option<Buffer<T>>> {
        self.bytes(name)?.map(|bytes| bytes.regroup().ok_or_else(|| self.damaged(name))).transpose()
    }
}

/// A layout as `load` finds it in the file, or `None` if there is no file or no such section.
fn stored<T>(
    file: &Option<Arc<dyn SectionReader>>,
    load: impl FnOnce(&dyn SectionReader) -> Result<Option<T>>,
) -> Result<Option<T>> {
    file.as_deref().map_or(Ok(None), load)
}

/// Each row's first neighbour, in an array of its own. In degree order that is the row's biggest hub,
/// so most pull steps need to read no further.
struct FirstNeighbors;

impl FirstNeighbors {
    const SECTION: &str = "first-neighbors";
    const ROWS_PER_WRITE: usize = 1 << 20;

    fn of(csr: &Csr, rows: std::ops::Range<usize>) -> Vec<u32> {
        let mut firsts = large_vec(rows.len());
        let first = |row| csr.row(row).first().copied().unwrap_or(u32::MAX);
        firsts.par_extend(rows.into_par_iter().with_min_len(ROWS_PER_TASK).map(first));
        firsts
    }

    fn store(csr: &Csr, file: &mut dyn SectionWriter) -> Result<()> {
        pieces(0..csr.rows.len(), Self::ROWS_PER_WRITE)
            .try_for_each(|rows| file.append(Self::SECTION, bytemuck::cast_slice(&Self::of(csr, rows))))
    }

    fn load(file: &dyn SectionReader) -> Result<Option<Buffer<u32>>> {
        let Some(firsts) = file.items::<u32>(Self::SECTION)? else { return Ok(None) };
        let greatest = |firsts: &[u32]| firsts.iter().map(|first| first.wrapping_add(1)).max();
        let end = firsts.par_chunks(ROWS_PER_TASK).filter_map(greatest).max().unwrap_or(0);
        if firsts.len() != file.vertices() || end as usize > file.vertices() {
            return Err(file.damaged(Self::SECTION));
        }
        Ok(Some(firsts))
    }
}
