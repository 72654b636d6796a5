//! Opening an input, and telling by its first bytes what it is.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use super::csr;
use super::ending::Ending;
use super::location::Location;
use super::text::{Stream, Text};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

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
        let mut stream: Box<dyn Read + Send> = match &file {
            Some(file) => Box::new(file.try_clone()?),
            None => Box::new(io::stdin()),
        };
        let regular = file.filter(|file| file.metadata().is_ok_and(|found| found.is_file()));
        let mut start = Vec::new();
        stream.by_ref().take(csr::MAGIC.len() as u64).read_to_end(&mut start)?;
        let mut stream = Cursor::new(start.clone()).chain(stream);

        // A damaged binary file must not be taken for text.
        let is_csr = csr::resembles_magic(&start) || Ending::of(path) == Ending::Csr;
        if is_csr || start.starts_with(PARQUET) || Ending::of(path) == Ending::Parquet {
            let mut file = match regular {
                Some(file) => file,
                None => {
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

        let stream = regular.map_or_else(|| Stream::of_pipe(stream), Stream::of_file)?;
        Ok(Self::Text(Text::new(name_of(path).into(), stream, monitor.clone())))
    }
}

impl Text {
    /// Opens a file that can only be text.
    pub fn open(path: &Path, monitor: &Monitor) -> Result<Self> {
        match Source::open(path, monitor)? {
            Source::Text(text) => Ok(text),
            _ => Err(Error::data("this is not a text file").in_file(name_of(path))),
        }
    }
}
