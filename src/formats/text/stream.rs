//! The bytes of a text, decompressed and in UTF-8.

use std::fs::File;
use std::io::{self, Read, Seek};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::events::Event;

use crate::formats::compressed::{Bytes, decompressed, peek};

pub(in crate::formats) struct Stream {
    decoded: Bytes,
    is_compressed: bool,
    /// A regular file, which shares its position with `decoded`, and its length.
    file: Option<(File, u64)>,
}

impl Stream {
    pub fn of_pipe(pipe: impl Read + Send + 'static) -> io::Result<Self> {
        const DECLARATION_BYTES: usize = 128;
        let (mut plain, is_compressed) = decompressed(Box::new(pipe))?;
        let encoding = xml_encoding(&peek(&mut plain, DECLARATION_BYTES)?);
        let mut decoder = DecodeReaderBytesBuilder::new();
        let decoded = decoder.encoding(encoding).utf8_passthru(true).strip_bom(true).build(plain);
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

/// The encoding that an XML declaration names. One that is legible as ASCII cannot truly be in UTF-16.
fn xml_encoding(start: &[u8]) -> Option<&'static Encoding> {
    let mut reader = quick_xml::Reader::from_reader(start);
    let Ok(Event::Decl(declaration)) = reader.read_event() else { return None };
    let named = Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?;
    (start.starts_with(b"<") && named.is_ascii_compatible() && named != encoding_rs::UTF_8).then_some(named)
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
