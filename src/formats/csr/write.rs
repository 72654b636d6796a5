//! Writing a `.csr` file.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;

use bytemuck::cast_slice;

use super::header::{ALIGNMENT, HEADER_BYTES, Header, Section};
use super::{
    ASCENDING, ID_OFFSETS, ID_TEXT, IDS, INCOMING, MORE_SECTIONS, NEIGHBORS, OFFSETS, OUTGOING, RANKS,
    REPEATS, UNREAD_COLUMN, WEIGHTS, checksum,
};
use crate::error::{Error, Result};
use crate::formats::Graph;
use crate::monitor::Monitor;
use crate::storage::graph::SectionWriter;
use crate::storage::{ArrayWriter, Column, Segments, Side};

/// Cancellation is heeded between writes of this size.
const WRITE_BYTES: usize = 16 << 20;

pub(in crate::formats) struct CsrWriter {
    file: File,
    monitor: Monitor,
    sections: Vec<Section>,
    prefix: &'static str,
}

impl CsrWriter {
    /// Starts an empty file. Its header stays blank until all else is written.
    pub fn new(mut file: File, monitor: &Monitor) -> Result<Self> {
        file.write_all(&[0; HEADER_BYTES])?;
        Ok(Self { file, monitor: monitor.clone(), sections: Vec::new(), prefix: OUTGOING })
    }

    /// The outgoing neighbours are the first section, so a build can sort them straight into it.
    pub fn neighbors(&self, name: &Path) -> Result<ArrayWriter> {
        ArrayWriter::at_end_of(self.file.try_clone()?, name.into())
    }

    /// Writes whatever of the graph is not in the file yet.
    pub fn finish(mut self, graph: &Graph) -> Result<()> {
        let matrix = graph.matrix();
        let neighbors: &[u8] = cast_slice(&matrix.outgoing.csr.get()?.neighbors);
        if self.file.stream_position()? == HEADER_BYTES as u64 {
            self.append(NEIGHBORS, neighbors)?;
        } else {
            let mut section = Section::new(&format!("{OUTGOING}{NEIGHBORS}"), HEADER_BYTES as u64);
            (section.bytes, section.checksum) = (neighbors.len() as u64, checksum(neighbors, |_, _| ()).0);
            self.sections.push(section);
        }
        self.rest_of_side(&matrix.outgoing, matrix.facts.symmetric)?;
        if let runs @ [_, ..] = matrix.repeats.runs()? {
            self.append(REPEATS, cast_slice(runs))?;
        }
        if !matrix.facts.symmetric {
            self.prefix = INCOMING;
            self.append(NEIGHBORS, cast_slice(&matrix.incoming.csr.get()?.neighbors))?;
            self.rest_of_side(&matrix.incoming, true)?;
        }

        self.prefix = "";
        match matrix.ids.ids() {
            Column::Long(ids) => self.append(IDS, cast_slice(ids))?,
            Column::String(ids) => {
                self.append(ID_OFFSETS, bytes_of(&ids.segments))?;
                self.append(ID_TEXT, &ids.bytes)?;
            }
            other => return Err(Error::internal(format!("ids of type {}", other.ty()))),
        }
        self.append(ASCENDING, cast_slice(matrix.ids.ascending()))?;
        self.append(RANKS, cast_slice(matrix.ids.ranks()))?;
        if let Some(name) = &graph.provenance.unread_column {
            self.append(UNREAD_COLUMN, name.as_bytes())?;
        }

        let plain = self.sections.len();
        self.properties(matrix)?;
        if let more @ [_, ..] = &self.sections.split_off(plain)[..] {
            self.append(MORE_SECTIONS, cast_slice(more))?;
        }

        let header = Header::encode(matrix, &graph.provenance, &self.sections, self.file.stream_position()?)?;
        self.file.rewind()?;
        Ok(self.file.write_all(bytemuck::bytes_of(&header))?)
    }

    fn rest_of_side(&mut self, side: &Side, is_incoming: bool) -> Result<()> {
        self.append(OFFSETS, bytes_of(&side.csr.get()?.rows))?;
        self.append(WEIGHTS, side.weights.get()?.bytes())?;
        side.store_layouts(is_incoming, self)
    }
}

impl SectionWriter for CsrWriter {
    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let name = format!("{}{name}", self.prefix);
        let mut section = match self.sections.pop_if(|last| last.is_named(&name)) {
            Some(section) => section,
            None => {
                let end = self.file.stream_position()?;
                let offset = end.next_multiple_of(ALIGNMENT);
                self.file.write_all(&[0; ALIGNMENT as usize][..(offset - end) as usize])?;
                Section::new(&name, offset)
            }
        };
        let mut hasher = crc32fast::Hasher::new_with_initial(section.checksum);
        for piece in bytes.chunks(WRITE_BYTES) {
            self.monitor.check()?;
            hasher.update(piece);
            self.file.write_all(piece)?;
        }
        (section.bytes, section.checksum) = (section.bytes + bytes.len() as u64, hasher.finalize());
        self.sections.push(section);
        Ok(())
    }
}

pub(super) fn bytes_of(segments: &Segments) -> &[u8] {
    match segments {
        Segments::Narrow(offsets) => cast_slice(offsets),
        Segments::Wide(offsets) => cast_slice(offsets),
    }
}
