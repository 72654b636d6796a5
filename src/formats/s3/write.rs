//! Adding and removing objects.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use object_store::{ObjectStoreExt, PutPayload};

use super::failure::failure;
use super::{Bucket, key_of};
use crate::error::Result;

/// S3 takes at most 10,000 pieces, and all but the last must have 5 MiB or more.
const LEAST_PIECE_BYTES: u64 = 8 << 20;
const MOST_PIECES: u64 = 10_000;

impl Bucket {
    /// The object appears whole, or not at all.
    pub fn upload(&self, key: &Path, file: File) -> Result<()> {
        let (key, size) = (key_of(&key.to_string_lossy())?, file.metadata()?.len());
        let piece_bytes = size.div_ceil(MOST_PIECES).max(LEAST_PIECE_BYTES);
        let next_piece = || -> Result<PutPayload> {
            let mut bytes = Vec::new();
            (&file).take(piece_bytes).read_to_end(&mut bytes)?;
            Ok(bytes.into())
        };
        if size <= piece_bytes {
            let bytes = next_piece()?;
            return self.ask(async |store| store.put(&key, bytes.clone()).await)?.map(drop).map_err(failure);
        }
        let mut upload = self.ask(async |store| store.put_multipart(&key).await)?.map_err(failure)?;
        let sent = (0..size.div_ceil(piece_bytes))
            .try_for_each(|_| self.wait_for(upload.put_part(next_piece()?))?.map_err(failure))
            .and_then(|()| self.wait_for(upload.complete())?.map(drop).map_err(failure));
        if sent.is_err() {
            // The pieces of an unfinished upload are stored, and charged for.
            _ = self.wait_for(upload.abort());
        }
        sent
    }

    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        let (from, to) = (key_of(&from.to_string_lossy())?, key_of(&to.to_string_lossy())?);
        self.ask(async |store| store.rename(&from, &to).await)?.map_err(failure)
    }

    pub fn remove(&self, key: &Path) -> Result<()> {
        let key = key_of(&key.to_string_lossy())?;
        match self.ask(async |store| store.delete(&key).await)? {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            outcome => outcome.map_err(failure),
        }
    }
}
