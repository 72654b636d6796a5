//! A copy of an object in S3, whose blocks are fetched when they are first read.

use std::collections::BTreeSet;
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::Entry;
use crate::error::Result;
use crate::formats::s3::Bucket;
use crate::parallel::lock;

const BLOCK_BYTES: u64 = 2 << 20;

pub(in crate::formats) struct LazyCopy {
    bucket: Arc<Mutex<Bucket>>,
    object: Entry,
    /// It has the object's length, and holes where nothing is fetched yet.
    path: PathBuf,
    fetched: Mutex<BTreeSet<u64>>,
}

impl LazyCopy {
    #[cfg(feature = "cluster")]
    pub fn new(bucket: Arc<Mutex<Bucket>>, object: Entry, path: PathBuf) -> Self {
        Self { bucket, object, path, fetched: Mutex::default() }
    }

    fn size(&self) -> u64 {
        self.object.size.unwrap_or(0)
    }

    /// Only the bytes that have been [fetched](Self::fetch) may be read from it.
    pub fn open(&self) -> std::io::Result<File> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&self.path)?;
        file.set_len(self.size()).map(|()| file)
    }

    pub fn fetch(&self, bytes: Range<u64>) -> Result<()> {
        let mut fetched = lock(&self.fetched);
        let blocks = bytes.start / BLOCK_BYTES..bytes.end.min(self.size()).div_ceil(BLOCK_BYTES);
        let missing = Vec::from_iter(blocks.filter(|block| !fetched.contains(block)));
        for run in missing.chunk_by(|block, next| block + 1 == *next) {
            let end = (run[0] + run.len() as u64) * BLOCK_BYTES;
            let wanted = (&self.object, run[0] * BLOCK_BYTES..end.min(self.size()));
            lock(&self.bucket).download_ranges(&[wanted], |_| self.open())?;
            fetched.extend(run);
        }
        Ok(())
    }
}
