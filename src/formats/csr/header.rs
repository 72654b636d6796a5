//! The first 4,096 bytes of a `.csr` file.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use crate::error::{Error, Result};
use crate::formats::graph::Provenance;
use crate::storage::graph::WeightKind;
use crate::storage::{Facts, Graph};

pub(in crate::formats) const MAGIC: [u8; 8] = *b"\x89GRAPHQ\n";
const VERSION: u32 = 1;
pub(super) const HEADER_BYTES: usize = 4096;
pub(super) const ALIGNMENT: u64 = 64;

const DIRECTED: u32 = 1;
const WEIGHTED: u32 = 1 << 1;
const SYMMETRIC: u32 = 1 << 2;
const UNDECIDED_REPEATS: u32 = 1 << 3;
const BIPARTITE: u32 = 1 << 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    magic: [u8; 8],
    version: u32,
    /// Of the rest of the header.
    checksum: u32,
    pub file_bytes: u64,
    pub vertices: u64,
    pub entries: u64,
    pairs: u64,
    loops: u64,
    pub repeats: u64,
    max_degree: u64,
    weight_range: [f64; 2],
    weight_kind: u32,
    flags: u32,
    reserved: [u8; 32],
    /// Those in use come first, and the rest are zero.
    pub sections: [Section; 62],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Section {
    name: [u8; 40],
    pub offset: u64,
    pub bytes: u64,
    pub checksum: u32,
    reserved: u32,
}

const _: () = assert!(size_of::<Header>() == HEADER_BYTES);
const CHECKED_FROM: usize = std::mem::offset_of!(Header, file_bytes);

/// Whether a file starts as a `.csr` file does, but for one damaged byte or an early end.
pub(in crate::formats) fn resembles_magic(start: &[u8]) -> bool {
    let differences = start.iter().zip(MAGIC).filter(|&(&found, expected)| found != expected).count();
    differences <= 1 && start.first() == MAGIC.first() || start.get(1..) == MAGIC.get(1..)
}

pub(super) fn damaged(detail: impl std::fmt::Display) -> Error {
    Error::data(format!("this .csr file is damaged: {detail}"))
        .with_help("make it again with `graphq convert`")
}

impl Section {
    pub fn new(name: &str, offset: u64) -> Self {
        let mut section = Self { offset, ..Self::zeroed() };
        section.name.iter_mut().zip(name.bytes()).for_each(|(place, byte)| *place = byte);
        section
    }

    pub fn fits(&self, file_bytes: u64) -> bool {
        self.offset.is_multiple_of(ALIGNMENT) && self.offset.saturating_add(self.bytes) <= file_bytes
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == Self::new(name, 0).name
    }
}

impl Header {
    pub fn encode(
        graph: &Graph,
        provenance: &Provenance,
        sections: &[Section],
        file_bytes: u64,
    ) -> Result<Self> {
        let facts = &graph.facts;
        let flag = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
        let mut header = Self {
            magic: MAGIC,
            version: VERSION,
            file_bytes,
            vertices: graph.vertices() as u64,
            entries: facts.entries,
            pairs: provenance.pairs,
            loops: provenance.loops,
            repeats: provenance.repeats,
            max_degree: facts.max_degree,
            weight_range: facts.weight_range.into(),
            weight_kind: graph.outgoing.weights.get()?.kind() as u32,
            flags: flag(provenance.directed, DIRECTED)
                | flag(provenance.weighted, WEIGHTED)
                | flag(facts.symmetric, SYMMETRIC)
                | flag(!graph.repeats.is_none(), UNDECIDED_REPEATS)
                | flag(provenance.bipartite, BIPARTITE),
            ..Self::zeroed()
        };
        let table =
            header.sections.get_mut(..sections.len()).ok_or_else(|| Error::internal("too many sections"))?;
        table.copy_from_slice(sections);
        header.seal();
        Ok(header)
    }

    pub fn seal(&mut self) {
        self.checksum = crc32fast::hash(&bytemuck::bytes_of(self)[CHECKED_FROM..]);
    }

    /// Reads the header of a whole file, and checks all that can be checked without a section.
    pub fn decode(file: &[u8]) -> Result<Self> {
        if !file.starts_with(&MAGIC[..file.len().min(MAGIC.len())]) {
            return Err(Error::data("this is not a graphq .csr file, or its first bytes are damaged"));
        }
        let version =
            file.get(MAGIC.len()..).and_then(<[u8]>::first_chunk).map(|bytes| u32::from_le_bytes(*bytes));
        if let Some(version) = version.filter(|&version| version != VERSION) {
            let message = format!(
                "this .csr file has format version {version}, and this graphq reads version {VERSION}"
            );
            return Err(
                Error::data(message).with_help("update graphq, or make the file again with `graphq convert`")
            );
        }
        let bytes = file.get(..HEADER_BYTES).ok_or_else(|| damaged("it ends inside its header"))?;
        let header: Self = bytemuck::pod_read_unaligned(bytes);
        if header.checksum != crc32fast::hash(&bytes[CHECKED_FROM..]) {
            return Err(damaged("its header does not match its checksum"));
        }
        if header.file_bytes != file.len() as u64 {
            return Err(damaged(format_args!("it has {} bytes, not {}", file.len(), header.file_bytes)));
        }
        if header.entries > header.file_bytes / 4
            || header.vertices >= (header.file_bytes / 4).min(u32::MAX.into())
        {
            let (vertices, entries) = (header.vertices, header.entries);
            return Err(damaged(format_args!("it is too short for {vertices} vertices and {entries} edges")));
        }
        let [least, greatest] = header.weight_range;
        let counts = [header.loops, header.pairs, header.entries];
        if !(header.sections.iter().all(|section| section.fits(header.file_bytes))
            && counts.is_sorted()
            && header.max_degree <= header.entries
            && least <= greatest)
        {
            return Err(damaged("its header contradicts itself"));
        }
        Ok(header)
    }

    pub fn weight_kind(&self) -> Result<WeightKind> {
        WeightKind::ALL
            .get(self.weight_kind as usize)
            .copied()
            .ok_or_else(|| damaged("its weights have no known type"))
    }

    pub fn facts(&self) -> Result<Facts> {
        Ok(Facts {
            entries: self.entries,
            symmetric: self.flags & SYMMETRIC != 0,
            self_loops: self.loops > 0,
            parallel_edges: self.pairs < self.entries,
            weight_range: self.weight_range.into(),
            whole_weights: self.weight_kind()?.is_integer(),
            max_degree: self.max_degree,
        })
    }

    pub fn has_undecided_repeats(&self) -> bool {
        self.flags & UNDECIDED_REPEATS != 0
    }

    pub fn provenance(&self, unread_column: Option<Arc<str>>) -> Provenance {
        Provenance {
            directed: self.flags & DIRECTED != 0,
            weighted: self.flags & WEIGHTED != 0,
            pairs: self.pairs,
            loops: self.loops,
            repeats: self.repeats,
            unread_column,
            bipartite: self.flags & BIPARTITE != 0,
            date_order: None,
        }
    }
}
