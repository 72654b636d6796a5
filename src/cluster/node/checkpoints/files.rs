//! Rows in the files of a checkpoint. Tables share files, as a loop has many small ones.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use crate::cluster::wire::{FileId, PackedRows, Piece, decode, encode, nth_slice};
use crate::error::{Error, Result};
use crate::formats::{Folder, write_file};
use crate::limits::batch_bytes;
use crate::monitor::Monitor;
use crate::storage::{Batch, Type};

/// The unit in which rows are decoded, and dealt to the workers that resume.
const PIECE_BYTES: usize = 1 << 20;
/// A file is made in memory, and ends once it has this much.
const FILE_BYTES: usize = 16 << 20;

pub(super) struct Writer<'a> {
    folder: &'a Folder,
    monitor: &'a Monitor,
    /// The file that `buffer` will become.
    pub next: FileId,
    buffer: Vec<u8>,
    pub written: Vec<(FileId, u64)>,
}

impl<'a> Writer<'a> {
    pub fn new(folder: &'a Folder, first: FileId, monitor: &'a Monitor) -> Self {
        Self { folder, monitor, next: first, buffer: Vec::new(), written: Vec::new() }
    }

    pub fn add(&mut self, batch: &Batch) -> Result<Vec<Piece>> {
        let count = batch_bytes(batch).div_ceil(PIECE_BYTES).max(1).min(batch.rows);
        (0..count).map(|index| self.add_piece(&nth_slice(batch, index, count))).collect()
    }

    fn add_piece(&mut self, batch: &Batch) -> Result<Piece> {
        let (packed, start) = (encode(&PackedRows::of(batch))?, self.buffer.len() as u64);
        let (bytes, checksum) = (start..start + packed.len() as u64, crc32fast::hash(&packed));
        let piece = Piece { file: self.next, bytes, rows: batch.rows as u64, checksum };
        self.buffer.extend(packed);
        if self.buffer.len() >= FILE_BYTES {
            self.flush()?;
        }
        Ok(piece)
    }

    /// Pieces are safe only after this.
    pub fn flush(&mut self) -> Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        self.monitor.check()?;
        let (file, contents) = (self.next, std::mem::take(&mut self.buffer));
        self.next.number += 1;
        self.written.push((file, contents.len() as u64));
        self.folder.write(&file.name(), |path| write_file(path, contents))
    }
}

pub(super) struct Reader<'a> {
    folder: &'a Folder,
    /// Opening an object downloads it, and the next piece is most often in the same one.
    open: Option<(FileId, File)>,
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        Self { folder, open: None }
    }

    pub fn read(&mut self, piece: &Piece, schema: &[Type]) -> Result<Batch> {
        let name = piece.file.name();
        let (_, file) = match self.open.take().filter(|(id, _)| *id == piece.file) {
            Some(open) => self.open.insert(open),
            None => self.open.insert((piece.file, self.folder.open(&name)?)),
        };
        let mut packed = Vec::new();
        file.seek(SeekFrom::Start(piece.bytes.start))?;
        file.take(piece.bytes.end.saturating_sub(piece.bytes.start)).read_to_end(&mut packed)?;
        if crc32fast::hash(&packed) != piece.checksum {
            return Err(Error::data(format!("`{name}` has changed since it was written")));
        }
        decode::<PackedRows>(&packed)?.unpack(schema)
    }
}
