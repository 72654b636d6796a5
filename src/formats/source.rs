//! Opening an input, and telling by its first bytes what it is.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::csr;
use super::ending::Ending;
use super::location::Location;
use super::text::Text;
use crate::error::{Error, Result};
use crate::monitor::Monitor;

const GZIP: &[u8] = &[0x1f, 0x8b];
const ZSTD: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
/// The frame that parallel compressors put first.
const ZSTD_SKIPPABLE: &[u8] = &[0x50, 0x2a, 0x4d, 0x18];
/// The magic word, and the first field of a page header.
const PARQUET: &[u8] = b"PAR1\x15";
const FOREIGN: [(&[u8], &str); 3] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"BZh91AY&", "compressed with bzip2"),
];

pub(super) enum Source {
    Csr(File),
    Parquet(File),
    Text(Text),
}

/// `-` stands for standard input or output.
pub(super) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub(super) fn name_of(path: &Path) -> PathBuf {
    if is_standard_stream(path) { "stdin".into() } else { path.into() }
}

impl Source {
    pub fn open(path: &Path, monitor: &Monitor) -> Result<Self> {
        Self::identify(path, monitor).map_err(|error| error.in_file(name_of(path)))
    }

    fn identify(path: &Path, monitor: &Monitor) -> Result<Self> {
        let file = if is_standard_stream(path) { None } else { Some(Location::of(path)?.open(monitor)?) };
        let size =
            file.as_ref().map(File::metadata).transpose()?.filter(|it| it.is_file()).map(|it| it.len());
        let mut stream: Box<dyn Read + Send> = match &file {
            Some(file) => Box::new(file.try_clone()?),
            None => Box::new(io::stdin()),
        };
        let mut start = Vec::new();
        stream.by_ref().take(csr::MAGIC.len() as u64).read_to_end(&mut start)?;
        let mut stream = Cursor::new(start.clone()).chain(stream);

        // A damaged binary file must not be taken for text.
        let is_csr = csr::resembles_magic(&start) || Ending::of(path) == Ending::Csr;
        if is_csr || start.starts_with(PARQUET) || Ending::of(path) == Ending::Parquet {
            let mut file = match file {
                Some(file) if size.is_some() => file,
                _ => {
                    let mut copy = tempfile::tempfile()?;
                    io::copy(&mut stream, &mut copy)?;
                    copy
                }
            };
            file.rewind()?;
            return Ok(if is_csr { Self::Csr(file) } else { Self::Parquet(file) });
        }
        if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
            let help = "unpack it or save it as CSV; gzip and zstd are read directly, and so is a pipe";
            return Err(Error::data(format!("this file is {what}")).with_help(help));
        }

        let stream = Metered { stream, done: 0, size, monitor: monitor.clone() };
        let (plain, size): (Box<dyn Read + Send>, _) = if start.starts_with(GZIP) {
            (Box::new(flate2::read::MultiGzDecoder::new(stream)), None)
        } else if start.starts_with(ZSTD) || start.starts_with(ZSTD_SKIPPABLE) {
            (Box::new(zstd::Decoder::new(stream)?), None)
        } else {
            (Box::new(stream), size)
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        Ok(Self::Text(Text::new(name_of(path), Box::new(text), size, monitor.clone())))
    }
}

/// Reports how much of a file has been read.
struct Metered<R> {
    stream: R,
    done: u64,
    size: Option<u64>,
    monitor: Monitor,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.stream.read(buffer)?;
        self.done += bytes as u64;
        if let Some(size) = self.size.filter(|_| bytes > 0) {
            self.monitor.progress("reading", self.done.min(size), size);
        }
        Ok(bytes)
    }
}
