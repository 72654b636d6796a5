//! Opening a `.csr` file. The file is untrusted: each section is verified when first used.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use rayon::prelude::*;

use super::header::{Header, Section, damaged};
use super::{
    ASCENDING, ID_OFFSETS, ID_TEXT, IDS, INCOMING, MORE_SECTIONS, NEIGHBORS, OFFSETS, OUTGOING, RANKS,
    REPEATS, Stamp, UNREAD_COLUMN, WEIGHTS, checksum,
};
use crate::error::{Error, Result};
use crate::formats::{Graph, ReadFiles};
use crate::parallel::ROWS_PER_TASK;
use crate::storage::graph::{RepeatRun, RepeatedEdges, SectionReader, WeightKind};
use crate::storage::{
    self, Buffer, Column, Csr, Deferred, Dictionary, Facts, Segments, Side, Strings, Weights,
};

pub(in crate::formats) fn open(file: &File, name: &Path) -> Result<Graph> {
    let stamp = Stamp::of(file, name)?;
    let map = stamp.map().clone();
    // The advice only speeds things up, so a system without huge pages may decline it.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    let header = Arc::new(Header::decode(&map)?);
    let (facts, kind, entries) = (header.facts()?, header.weight_kind()?, header.entries as usize);
    let table = header.sections.into();
    let file = Arc::new(
        Sections { map, header: header.clone(), table, name: name.into(), prefix: "", entries }
            .with_more()?,
    );
    let sections = |prefix| file.under(prefix, entries);
    let outgoing = sections(OUTGOING).side(&facts, kind)?;
    let incoming = if facts.symmetric { outgoing.clone() } else { sections(INCOMING).side(&facts, kind)? };
    let (ids, repeats) = (Arc::new(file.dictionary()?), sections(OUTGOING).repeats());
    let properties = file.properties(&outgoing.csr, facts.max_degree)?;
    let matrix = storage::Graph { ids, facts, outgoing, incoming, repeats, properties, columns: Vec::new() };
    let unread = file.bytes(UNREAD_COLUMN)?.map(|name| String::from_utf8_lossy(&name).into());
    let provenance = header.provenance(unread);
    Ok(Graph { matrix, provenance, files: ReadFiles::default(), stamp: Some(stamp.into()) })
}

/// The sections whose names start with `prefix`.
#[derive(Clone)]
pub(super) struct Sections {
    map: Arc<Mmap>,
    header: Arc<Header>,
    /// The header's sections, and those that it has no room for.
    table: Arc<[Section]>,
    name: PathBuf,
    prefix: &'static str,
    /// Those of the rows under the prefix.
    entries: usize,
}

impl SectionReader for Sections {
    fn vertices(&self) -> usize {
        self.header.vertices as usize
    }

    fn entries(&self) -> usize {
        self.entries
    }

    fn bytes(&self, name: &str) -> Result<Option<Buffer<u8>>> {
        self.find(name).map(|_| Ok(self.verified(name, |_, _| ())?.0)).transpose()
    }

    fn damaged(&self, name: &str) -> Error {
        damaged(format_args!("its section `{}{name}` is not as it was written", self.prefix))
            .in_file(&self.name)
    }
}

impl Sections {
    fn with_more(self) -> Result<Self> {
        let Some(bytes) = self.bytes(MORE_SECTIONS)? else { return Ok(self) };
        let fit = |more: &Buffer<Section>| more.iter().all(|section| section.fits(self.header.file_bytes));
        let more = bytes.regroup().filter(fit).ok_or_else(|| self.damaged(MORE_SECTIONS))?;
        Ok(Self { table: self.table.iter().chain(&*more).copied().collect(), ..self })
    }

    pub(super) fn under(&self, prefix: &'static str, entries: usize) -> Arc<Self> {
        Arc::new(Self { prefix, entries, ..self.clone() })
    }

    fn find(&self, name: &str) -> Option<&Section> {
        let name = format!("{}{name}", self.prefix);
        self.table.iter().find(|section| section.is_named(&name))
    }

    fn unverified(&self, name: &str) -> Result<Buffer<u8>> {
        let view = |section: &Section| {
            Buffer::mapped(&self.map, section.offset as usize..(section.offset + section.bytes) as usize)
        };
        self.find(name).and_then(view).ok_or_else(|| self.damaged(name))
    }

    pub(super) fn verified<T: Send>(
        &self,
        name: &str,
        inspect: impl Fn(usize, &[u8]) -> T + Sync,
    ) -> Result<(Buffer<u8>, Vec<T>)> {
        let bytes = self.unverified(name)?;
        let (sum, findings) = checksum(&bytes, inspect);
        self.require(name, self.find(name).is_some_and(|section| section.checksum == sum))?;
        Ok((bytes, findings))
    }

    fn array<T: bytemuck::Pod + Send + Sync>(&self, name: &str, len: usize) -> Result<Buffer<T>> {
        let (bytes, _) = self.verified(name, |_, _| ())?;
        bytes.regroup().filter(|items| items.len() == len).ok_or_else(|| self.damaged(name))
    }

    pub(super) fn require(&self, name: &str, is_sound: bool) -> Result<()> {
        if is_sound { Ok(()) } else { Err(self.damaged(name)) }
    }

    /// Offsets from 0, of either width, for so many `lists`.
    pub(super) fn offsets(&self, name: &str, lists: usize, longest: u64) -> Result<Segments> {
        fn is_sound<T: Copy + Into<u64> + Sync>(offsets: &[T], longest: u64) -> bool {
            let steps_fit = |(starts, ends): (&[T], &[T])| {
                let step =
                    |(&start, &end): (&T, &T)| end.into().checked_sub(start.into()).unwrap_or(u64::MAX);
                starts.iter().zip(ends).map(step).max() <= Some(longest)
            };
            offsets.par_chunks(ROWS_PER_TASK).zip(offsets[1..].par_chunks(ROWS_PER_TASK)).all(steps_fit)
        }
        let len = lists.saturating_add(1);
        let (is_sound, segments) = if self.unverified(name)?.len() == len.saturating_mul(4) {
            let offsets = self.array(name, len)?;
            (is_sound(&offsets, longest), Segments::Narrow(offsets))
        } else {
            let offsets = self.array(name, len)?;
            (is_sound(&offsets, longest), Segments::Wide(offsets))
        };
        self.require(name, is_sound && segments.offset(0) == 0)?;
        Ok(segments)
    }

    /// `len` byte strings, from a section of offsets and one of bytes.
    pub(super) fn strings(&self, offsets: &str, contents: &str, len: usize) -> Result<Strings> {
        let (bytes, _) = self.verified(contents, |_, _| ())?;
        let segments = self.offsets(offsets, len, bytes.len() as u64)?;
        self.require(offsets, segments.extent().end == bytes.len())?;
        Ok(Strings { segments, bytes })
    }

    /// The same, where each must be UTF-8.
    pub(super) fn texts(&self, offsets: &str, contents: &str, len: usize) -> Result<Strings> {
        let texts = self.strings(offsets, contents, len)?;
        let is_text = |text: &str| texts.segments.ranges().all(|item| text.is_char_boundary(item.start));
        self.require(contents, str::from_utf8(&texts.bytes).is_ok_and(is_text))?;
        Ok(texts)
    }

    fn dictionary(&self) -> Result<Dictionary> {
        let vertices = self.vertices();
        let ids = if self.find(IDS).is_some() {
            Column::Long(self.array(IDS, vertices)?)
        } else {
            Column::String(self.texts(ID_OFFSETS, ID_TEXT, vertices)?)
        };
        Dictionary::from_parts(ids, self.array(ASCENDING, vertices)?, self.array(RANKS, vertices)?)
            .ok_or_else(|| self.damaged(RANKS))
    }

    fn side(self: Arc<Self>, facts: &Facts, kind: WeightKind) -> Result<Arc<Side>> {
        self.require(NEIGHBORS, self.unverified(NEIGHBORS)?.len() == 4 * self.entries())?;
        let (for_rows, for_weights, longest, range) =
            (self.clone(), self.clone(), facts.max_degree, facts.weight_range);
        let csr = Deferred::new(move || for_rows.csr(longest));
        Ok(Arc::new(Side::new(csr, Deferred::new(move || for_weights.weights(kind, range)), Some(self))))
    }

    fn repeats(self: Arc<Self>) -> RepeatedEdges {
        match (self.header.has_undecided_repeats(), self.find(REPEATS).is_some()) {
            (false, _) => RepeatedEdges::None,
            (true, false) => RepeatedEdges::Uncounted,
            (true, true) => RepeatedEdges::Counted(Deferred::new(move || self.repeat_runs())),
        }
    }

    fn repeat_runs(&self) -> Result<Buffer<RepeatRun>> {
        let runs: Buffer<RepeatRun> =
            self.array(REPEATS, self.unverified(REPEATS)?.len() / size_of::<RepeatRun>())?;
        let end = runs
            .iter()
            .try_fold(0, |end, run| run.first.checked_add(run.len.into()).filter(|_| end <= run.first));
        // An undirected edge's repeats are counted at both its ends.
        let are_rows = RepeatRun::total(&runs) / 2 <= self.header.repeats;
        self.require(REPEATS, are_rows && end.is_some_and(|end| end <= self.header.entries))?;
        Ok(runs)
    }

    pub(super) fn csr(&self, longest: u64) -> Result<Csr> {
        let rows = self.offsets(OFFSETS, self.vertices(), longest)?;
        self.require(OFFSETS, rows.extent().end == self.entries)?;
        self.require(NEIGHBORS, self.unverified(NEIGHBORS)?.len() == 4 * self.entries)?;
        let neighbors = self.unverified(NEIGHBORS)?.regroup().ok_or_else(|| self.damaged(NEIGHBORS))?;
        let csr = Csr { rows, neighbors };
        let (_, findings) =
            self.verified(NEIGHBORS, |offset, piece| is_sound(&csr, offset / 4..(offset + piece.len()) / 4))?;
        self.require(NEIGHBORS, findings.iter().all(|&is_sound| is_sound))?;
        Ok(csr)
    }

    fn weights(&self, kind: WeightKind, range: (f64, f64)) -> Result<Weights> {
        if kind == WeightKind::Unit {
            return Ok(Weights::Unit);
        }
        let weights =
            Weights::from_bytes(kind, &self.unverified(WEIGHTS)?).ok_or_else(|| self.damaged(WEIGHTS))?;
        let items =
            |offset: usize, piece: &[u8]| offset / kind.width()..(offset + piece.len()) / kind.width();
        let (bytes, findings) =
            self.verified(WEIGHTS, |offset, piece| weights.slice(items(offset, piece)).lie_within(range))?;
        self.require(
            WEIGHTS,
            bytes.len() == kind.width() * self.entries() && findings.iter().all(|&within| within),
        )?;
        Ok(weights)
    }
}

/// Whether these entries name vertices, and each is less than the one before only where a row starts.
fn is_sound(csr: &Csr, entries: std::ops::Range<usize>) -> bool {
    let (neighbors, vertices) = (&*csr.neighbors, csr.rows.len() as u32);
    let later = entries.start.max(1)..entries.end;
    let pairs = neighbors[later.start - 1..].iter().zip(&neighbors[later.clone()]);
    let (strays, descents) = pairs.fold((0, 0), |(strays, descents), (&before, &neighbor)| {
        (strays | u32::from(neighbor >= vertices), descents + u32::from(neighbor < before))
    });
    let rows = csr.rows.list_at(later.start - 1)..csr.rows.list_at(entries.end - 1);
    let descends_after = |row: std::ops::Range<usize>| {
        u32::from(!row.is_empty() & (neighbors[row.end] < neighbors[row.end - 1]))
    };
    strays == 0
        && neighbors[0] < vertices
        && descents == rows.map(|row| descends_after(csr.rows.range(row))).sum::<u32>()
}
