//! The bytes of a text, decompressed and in UTF-8.

use std::fs::File;
use std::io::{self, Read, Seek};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::formats::compressed::{Bytes, decompressed, peek};

pub(in crate::formats) struct Stream {
    decoded: Bytes,
    is_compressed: bool,
    /// A regular file, which shares its position with `decoded`, and its length.
    file: Option<(File, u64)>,
}

impl Stream {
    pub fn of_pipe(pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let (plain, is_compressed) = decompressed(Box::new(pipe))?;
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        Ok(Self { decoded: Box::new(decoded), is_compressed, file: None })
    }

    /// From the start of a regular file.
    pub fn of_file(mut file: File) -> io::Result<Self> {
        file.rewind()?;
        let (pipe, len) = (file.try_clone()?, file.metadata()?.len());
        Ok(Self { file: Some((file, len)), ..Self::of_pipe(pipe)? })
    }

    /// The first `len` bytes, which stay unread.
    pub fn peek(&mut self, len: usize) -> io::Result<Vec<u8>> {
        peek(&mut self.decoded, len)
    }

    /// The length of the whole text, if it is known beforehand.
    pub(super) fn size(&self) -> Option<u64> {
        self.file.as_ref().map(|&(_, len)| len).filter(|_| !self.is_compressed)
    }

    /// How many bytes of a file have been read, and how many it has.
    pub(super) fn progress(&mut self) -> Option<(u64, u64)> {
        let (file, len) = self.file.as_mut().filter(|(_, len)| *len > 0)?;
        Some((file.stream_position().ok()?.min(*len), *len))
    }

    pub(super) fn can_restart(&self) -> bool {
        self.file.is_some()
    }

    pub(super) fn restarted(&self) -> io::Result<Self> {
        Self::of_file(self.file.as_ref().ok_or(io::ErrorKind::NotSeekable)?.0.try_clone()?)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.decoded.read(buffer)?;
        // A file that is cut short while it is read would seem to end in order.
        if bytes == 0
            && let Some((file, len)) = &self.file
            && let now = file.metadata()?.len()
            && (now < *len || now > *len && (&*file).stream_position()? < *len)
        {
            return Err(io::Error::other("the file shrank while it was being read"));
        }
        Ok(bytes)
    }
}
