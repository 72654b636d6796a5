//! A memory budget, and the disk behind it.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use bytesize::ByteSize;
use memmap2::MmapOptions;

use super::{Buffer, large_vec};
use crate::error::{Error, ErrorKind, Result};
use crate::message::message;
use crate::monitor::Monitor;

/// Decides what a build keeps in memory and what it puts in anonymous temporary files.
///
/// The budget pays first for buffers and per-vertex state. Finished arrays and waiting edges
/// may claim half of what is left, and the rest is for sorting.
pub(crate) struct Workspace {
    pub monitor: Monitor,
    budget: u64,
    buffers: u64,
    folder: PathBuf,
    vertex_state: AtomicU64,
    claimed: AtomicU64,
}

impl Workspace {
    /// `buffers` is the part of `budget` that the caller's own reading and writing take.
    pub fn new(budget: u64, buffers: u64, folder: PathBuf, monitor: Monitor) -> Self {
        Self { monitor, budget, buffers, folder, vertex_state: 0.into(), claimed: 0.into() }
    }

    /// Keeps everything in memory.
    pub fn unbounded() -> Self {
        Self::new(u64::MAX, 0, PathBuf::new(), Monitor::default())
    }

    fn spare(&self) -> u64 {
        self.budget.saturating_sub(self.buffers + self.vertex_state.load(Relaxed))
    }

    /// Sets memory aside for per-vertex state, in place of what was set aside before.
    /// Tells whether the budget covers it.
    pub(super) fn hold_vertex_state(&self, bytes: u64) -> bool {
        self.vertex_state.store(bytes, Relaxed);
        self.buffers + bytes <= self.budget
    }

    /// Asks to keep `bytes` more in memory.
    pub(super) fn claim(&self, bytes: u64) -> bool {
        let limit = self.spare() / 2;
        let grow = |claimed: u64| claimed.checked_add(bytes).filter(|&total| total <= limit);
        self.claimed.fetch_update(Relaxed, Relaxed, grow).is_ok()
    }

    pub(super) fn release(&self, bytes: u64) {
        self.claimed.fetch_sub(bytes, Relaxed);
    }

    /// The memory left for sorting.
    pub(super) fn free(&self) -> u64 {
        self.spare().saturating_sub(self.claimed.load(Relaxed))
    }

    /// Fails unless the budget can hold `bytes` of `what`.
    pub fn afford(&self, what: &str, bytes: u64) -> Result<()> {
        if self.buffers + bytes > self.budget { Err(self.too_small(what, bytes)) } else { Ok(()) }
    }

    /// The refusal of a budget that cannot hold `bytes` of `what`, which cannot be spilled.
    pub(super) fn too_small(&self, what: &str, bytes: u64) -> Error {
        // A larger budget also runs more threads, whose buffers take up to an eighth of it.
        let mebibytes = ((self.buffers + bytes) / 7 * 8).div_ceil(1 << 20);
        let message = format!("{} of memory is too little for {what}", ByteSize(self.budget));
        Error::new(ErrorKind::Memory, message)
            .with_help(message!("this needs {mebibytes} MiB: use {}", BuildMemory = mebibytes))
    }

    /// Fails now if the disk would fill before `bytes` more were written.
    pub fn require_disk(&self, bytes: u64) -> Result<()> {
        let free = fs4::available_space(&self.folder).map_err(|error| self.disk_error(error))?;
        if free < bytes {
            let message =
                format!("about {} of disk is needed, and {} is free", ByteSize(bytes), ByteSize(free));
            return Err(Error::new(ErrorKind::Io, message).in_file(&self.folder));
        }
        Ok(())
    }

    pub(super) fn disk_error(&self, error: std::io::Error) -> Error {
        Error::from(error).in_file(&self.folder)
    }

    /// A file that the system deletes when it is closed, however the process ends.
    pub(super) fn spill_file(&self) -> Result<File> {
        tempfile::tempfile_in(&self.folder).map_err(|error| self.disk_error(error))
    }

    /// Room for an array of at most `bytes`.
    pub(super) fn array(&self, bytes: u64) -> Result<ArrayWriter> {
        if !self.claim(bytes) {
            return ArrayWriter::at_end_of(self.spill_file()?, self.folder.clone());
        }
        Ok(ArrayWriter { len: 0, backing: Backing::Memory { words: Vec::new(), most_bytes: bytes as usize } })
    }

    /// Moves a finished array to disk, unless there is memory to spare. Either way it no longer depends
    /// on a file that something else can change.
    pub(super) fn park<T: Pod + Send + Sync>(&self, items: Buffer<T>) -> Result<Buffer<T>> {
        if self.claim(size_of_val(&*items) as u64) {
            return Ok(items.unmapped());
        }
        let mut array = ArrayWriter::at_end_of(self.spill_file()?, self.folder.clone())?;
        array.append(&items)?;
        array.finish()
    }
}

/// An array that is written once from start to end, in memory or in a file.
pub(crate) struct ArrayWriter {
    len: usize,
    backing: Backing,
}

enum Backing {
    /// Allocated at the first write, so that it can reuse memory that is freed until then.
    Memory {
        words: Vec<u64>,
        most_bytes: usize,
    },
    File {
        file: File,
        start: u64,
        name: PathBuf,
    },
}

impl ArrayWriter {
    /// Writes at the end of `file`, which errors call `name`.
    pub fn at_end_of(mut file: File, name: PathBuf) -> Result<Self> {
        let start = file.seek(std::io::SeekFrom::End(0))?;
        Ok(Self { len: 0, backing: Backing::File { file, start, name } })
    }

    /// An array whose length is not known, to be filled by [`grow`](Self::grow).
    pub(super) fn growing() -> Self {
        Self { len: 0, backing: Backing::Memory { words: Vec::new(), most_bytes: 0 } }
    }

    /// Appends, and moves the whole array to disk if the budget has no room for that.
    pub(super) fn grow<T: Pod>(&mut self, items: &[T], workspace: &Workspace) -> Result<()> {
        if let Backing::Memory { words, .. } = &self.backing
            && !workspace.claim(size_of_val(items) as u64)
        {
            let mut spilled = Self::at_end_of(workspace.spill_file()?, workspace.folder.clone())?;
            spilled.append(&bytemuck::cast_slice::<_, u8>(words)[..self.len])?;
            workspace.release(self.len as u64);
            *self = spilled;
        }
        self.append(items)
    }

    pub(super) fn append<T: Pod>(&mut self, items: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        match &mut self.backing {
            Backing::Memory { words, most_bytes } => {
                if words.capacity() == 0 {
                    *words = large_vec(most_bytes.div_ceil(8));
                }
                words.resize((self.len + bytes.len()).div_ceil(8), 0);
                bytemuck::cast_slice_mut(words)[self.len..][..bytes.len()].copy_from_slice(bytes);
            }
            Backing::File { file, name, .. } => {
                file.write_all(bytes).map_err(|error| Error::from(error).in_file(name))?;
            }
        }
        self.len += bytes.len();
        Ok(())
    }

    pub(super) fn finish<T: Pod + Send + Sync>(self) -> Result<Buffer<T>> {
        if self.len == 0 {
            return Ok(Buffer::default());
        }
        let bytes = match self.backing {
            Backing::Memory { words, .. } => Buffer::from(words).regroup::<u8>(),
            Backing::File { file, start, .. } => {
                // SAFETY: the file is this build's own, and these bytes of it are never written again.
                let map = unsafe { MmapOptions::new().offset(start).len(self.len).map(&file) }?;
                Buffer::mapped(&Arc::new(map), 0..self.len)
            }
        };
        bytes
            .and_then(|bytes| bytes.slice(0..self.len).regroup())
            .ok_or_else(|| Error::internal("a misaligned array"))
    }
}
