//! The bytes of a text, decompressed and in UTF-8.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};

use encoding_rs_io::DecodeReaderBytesBuilder;

const GZIP: &[u8] = &[0x1f, 0x8b];
const ZSTD: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
/// The frame that parallel compressors put first.
const ZSTD_SKIPPABLE: &[u8] = &[0x50, 0x2a, 0x4d, 0x18];

pub(in crate::formats) struct Stream {
    decoded: Box<dyn Read + Send>,
    is_compressed: bool,
    /// A regular file, which shares its position with `decoded`, and its length.
    file: Option<(File, u64)>,
}

impl Stream {
    pub fn of_pipe(mut pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let mut start = Vec::new();
        pipe.by_ref().take(ZSTD.len() as u64).read_to_end(&mut start)?;
        let whole = Cursor::new(start.clone()).chain(pipe);
        let (plain, is_compressed): (Box<dyn Read + Send>, _) = if start.starts_with(GZIP) {
            (Box::new(flate2::read::MultiGzDecoder::new(whole)), true)
        } else if start == ZSTD || start == ZSTD_SKIPPABLE {
            (Box::new(zstd::Decoder::new(whole)?), true)
        } else {
            (Box::new(whole), false)
        };
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        Ok(Self { decoded: Box::new(decoded), is_compressed, file: None })
    }

    /// From the start of a regular file.
    pub fn of_file(mut file: File) -> io::Result<Self> {
        file.rewind()?;
        let (pipe, len) = (file.try_clone()?, file.metadata()?.len());
        Ok(Self { file: Some((file, len)), ..Self::of_pipe(pipe)? })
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
        self.decoded.read(buffer)
    }
}
