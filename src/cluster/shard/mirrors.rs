//! What a worker knows of which workers mirror which vertices.

use std::sync::{Arc, OnceLock};

use super::Numbering;
use crate::cluster::net::Mesh;
use crate::cluster::wire::{PackedColumn, malformed};
use crate::error::Result;
use crate::storage::{Bitmap, Buffer, Column, Dictionary};

/// A worker's local vertices, and what it has learnt of the others' mirrors. Every method that takes the
/// mesh must be called by all workers.
pub(in crate::cluster) struct Mirrors {
    pub numbering: Arc<Numbering>,
    /// The ids of this worker's own vertices, by code.
    pub own_ids: Arc<Dictionary>,
    /// Stands for the local vertices wherever their ids are not read.
    pub anonymous: Arc<Dictionary>,
    exports: OnceLock<Vec<Buffer<u64>>>,
    ids: OnceLock<Arc<Dictionary>>,
}

impl Mirrors {
    pub fn new(numbering: Arc<Numbering>, own_ids: Arc<Dictionary>) -> Arc<Self> {
        let anonymous = Arc::new(Dictionary::counting(numbering.len()));
        Arc::new(Self { numbering, own_ids, anonymous, exports: OnceLock::new(), ids: OnceLock::new() })
    }

    /// For each worker, a bitmap of the codes here that are local to it.
    pub fn exports(&self, mesh: &Mesh) -> Result<&[Buffer<u64>]> {
        if let Some(exports) = self.exports.get() {
            return Ok(exports);
        }
        let imports = |owner| Buffer::from_iter(self.numbering.runs(owner).map(|run| run.codes));
        let exports = mesh.all_to_all((0..mesh.nodes).map(imports).collect())?;
        let own = &exports[mesh.index];
        let is_sound = |theirs: &Buffer<u64>| {
            theirs.len() == own.len() && theirs.iter().zip(own.iter()).all(|(theirs, own)| theirs & !own == 0)
        };
        if !exports.iter().all(is_sound) {
            return Err(malformed());
        }
        Ok(self.exports.get_or_init(|| exports))
    }

    /// The ids of the local vertices.
    pub fn ids(&self, mesh: &Mesh) -> Result<&Arc<Dictionary>> {
        if let Some(ids) = self.ids.get() {
            return Ok(ids);
        }
        let (numbering, own, ty) = (&self.numbering, self.own_ids.ids(), self.own_ids.ty());
        let exported =
            |codes: &Buffer<u64>| PackedColumn::of(&own.take(&Bitmap { words: codes.clone() }.members()));
        let arrived = mesh.all_to_all(self.exports(mesh)?.iter().map(exported).collect())?;
        let (mut parts, mut rows, mut next) = (Vec::new(), vec![0; numbering.len()], 0u32..);
        for (owner, ids) in arrived.into_iter().enumerate() {
            let start = next.start;
            let vertices = numbering.runs(owner).flat_map(|run| run.vertices());
            vertices.zip(&mut next).for_each(|(vertex, row)| rows[vertex] = row);
            parts.push(ids.unpack(&ty, (next.start - start) as usize)?);
        }
        let ids = Column::concat(&ty, &Vec::from_iter(&parts))?.take(&rows);
        let ids = Dictionary::of_distinct(ids).ok_or_else(malformed)?;
        Ok(self.ids.get_or_init(|| Arc::new(ids)))
    }
}
