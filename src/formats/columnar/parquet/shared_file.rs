//! A file that several decoders read at once, each from a place of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};

use crate::parallel::lock;

#[derive(Clone)]
pub(super) struct SharedFile(Arc<Mutex<File>>);

pub(super) struct Tail {
    file: SharedFile,
    at: u64,
}

impl SharedFile {
    pub fn new(file: File) -> Self {
        Self(Arc::new(Mutex::new(file)))
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        lock(&self.0).len()
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Tail>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        /// Only page headers are read this way.
        const HEADER_BYTES: usize = 256;
        Ok(BufReader::with_capacity(HEADER_BYTES, Tail { file: self.clone(), at: start }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        lock(&self.0).get_bytes(start, length)
    }
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = lock(&self.file.0);
        file.seek(SeekFrom::Start(self.at))?;
        file.read(buffer).inspect(|&bytes| self.at += bytes as u64)
    }
}
