//! One direction of a graph, with the layouts that kernels read beside its rows.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Csr, Tiles, WeightKind, Weights};
use crate::error::{Error, Result};
use crate::parallel::{ROWS_PER_TASK, pieces};
use crate::storage::{Buffer, Deferred, large_vec};

/// The edges as seen from one of their ends.
#[derive(Clone)]
pub(crate) struct Side {
    pub csr: Deferred<Csr>,
    /// In step with `csr.neighbors`.
    pub weights: Deferred<Weights>,
    /// The start of each row, or `u32::MAX` for an empty one.
    pub first_neighbors: Deferred<Buffer<u32>>,
    /// Not built unless asked for, since building them takes longer than many matrix products save.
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
        let first_neighbors =
            Deferred::new(move || match stored(&source, FirstNeighbors::SECTION, FirstNeighbors::parse)? {
                Some(firsts) => Ok(firsts),
                None => rows.get().map(|csr| FirstNeighbors::of(csr, 0..csr.rows.len()).into()),
            });
        let (source, plain) = (file.clone(), weights.clone());
        let tile_weights = Deferred::new(move || match plain.get()?.kind() {
            WeightKind::Unit => Ok(Some(Weights::Unit)),
            kind => stored(&source, Tiles::WEIGHTS_SECTION, |bytes, file| {
                Tiles::parse_weights(bytes, kind, file.entries())
            }),
        });
        let tiles = Deferred::new(move || {
            stored(&file, Tiles::RECORDS_SECTION, |bytes, file| {
                Tiles::parse(bytes.regroup()?, file.vertices(), file.entries())
            })
        });
        Self { csr, weights, first_neighbors, tiles, tile_weights, needs_sorting: false }
    }

    pub(super) fn ready(csr: Csr, weights: Weights) -> Self {
        Self::new(Deferred::ready(csr), Deferred::ready(weights), None)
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
        let (weights, tile_weights) = (Deferred::ready(Weights::Unit), Deferred::ready(Some(Weights::Unit)));
        Self { weights, tile_weights, ..self.clone() }
    }

    /// The same rows, with tiles that are built in memory when first used.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub(super) fn with_built_tiles(&self) -> Self {
        let (csr, weights) = (self.csr.clone(), self.weights.clone());
        let built = Deferred::new(move || Ok(Some(Tiles::build(csr.get()?, weights.get()?)?).unzip()));
        Self {
            tiles: built.part(|built| &built.0),
            tile_weights: built.part(|built| &built.1),
            ..self.clone()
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

/// The layout in the section `name`, or `None` if there is no file or no such section.
/// The file is damaged if `parse` refuses it.
fn stored<T>(
    file: &Option<Arc<dyn SectionReader>>,
    name: &str,
    parse: impl FnOnce(&Buffer<u8>, &dyn SectionReader) -> Option<T>,
) -> Result<Option<T>> {
    let Some(file) = file.as_deref() else { return Ok(None) };
    file.bytes(name)?.map(|bytes| parse(&bytes, file).ok_or_else(|| file.damaged(name))).transpose()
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

    fn parse(bytes: &Buffer<u8>, file: &dyn SectionReader) -> Option<Buffer<u32>> {
        let firsts = bytes.regroup::<u32>()?;
        let greatest = |firsts: &[u32]| firsts.iter().map(|first| first.wrapping_add(1)).max();
        let end = firsts.par_chunks(ROWS_PER_TASK).filter_map(greatest).max().unwrap_or(0);
        (firsts.len() == file.vertices() && end as usize <= file.vertices()).then_some(firsts)
    }
}
