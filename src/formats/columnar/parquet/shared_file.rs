//! A file that several decoders read at once, each from a place of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard};

use bytes::Bytes;
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};

use crate::formats::parts::LazyCopy;
use crate::parallel::lock;

#[derive(Clone)]
pub(in crate::formats::columnar) struct SharedFile {
    file: Arc<Mutex<File>>,
    /// Fills in the file as it is read, if it is a copy of an object.
    copy: Option<Arc<LazyCopy>>,
}

pub(in crate::formats::columnar) struct Tail {
    file: SharedFile,
    at: u64,
}

impl SharedFile {
    pub fn new((file, copy): (File, Option<Arc<LazyCopy>>)) -> Self {
        Self { file: Arc::new(file.into()), copy }
    }

    pub fn reader(&self, at: u64) -> Tail {
        Tail { file: self.clone(), at }
    }

    /// The file, ready for reading `length` bytes from `start`.
    fn having(&self, start: u64, length: usize) -> io::Result<MutexGuard<'_, File>> {
        let fetch = |copy: &Arc<LazyCopy>| copy.fetch(start..start.saturating_add(length as u64));
        self.copy.iter().try_for_each(fetch).map_err(|error| io::Error::other(error.message()))?;
        Ok(lock(&self.file))
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        lock(&self.file).len()
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Tail>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        /// Only page headers are read this way.
        const HEADER_BYTES: usize = 256;
        Ok(BufReader::with_capacity(HEADER_BYTES, self.reader(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.having(start, length)?.get_bytes(start, length)
    }
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.having(self.at, buffer.len())?;
        file.seek(SeekFrom::Start(self.at))?;
        file.read(buffer).inspect(|&bytes| self.at += bytes as u64)
    }
}

impl Seek for Tail {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut file = lock(&self.file.file);
        file.seek(SeekFrom::Start(self.at))?;
        file.seek(to).inspect(|&at| self.at = at)
    }
}
