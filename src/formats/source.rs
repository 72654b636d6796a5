//! Opening an input, and telling by its first bytes what it is.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use super::archive::Archive;
use super::compressed::{Bytes, copy_all, peek};
use super::ending::Ending;
use super::parts::{self, Part};
use super::text::{FileChain, Stream, Text};
use super::{csr, foreign};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// Parquet's magic word and the first field of a page header, an Arrow file, an Arrow stream, and old Feather.
const COLUMNAR: [&[u8]; 4] = [b"PAR1\x15", b"ARROW1\0\0", b"\xff\xff\xff\xff", b"FEA1\0\0\0\0"];
/// Enough of a file to tell its format. A tar archive's magic bytes are at offset 257.
const START_BYTES: usize = 512;
/// A crafted archive may hold itself, and unpack for ever.
const MOST_NESTED_ARCHIVES: usize = 2;

pub(super) enum Source {
    Csr(File),
    /// Parquet or Arrow.
    Columnar(Vec<Part>),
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
        let open = || {
            if is_standard_stream(path) {
                return Self::identify(name_of(path), Box::new(io::stdin()), None, 0, monitor);
            }
            Self::of_parts(parts::open(path, monitor)?, monitor)
        };
        open().map_err(|error| error.in_file(name_of(path)))
    }

    /// The first part shows the format of all.
    pub fn of_parts(parts: Vec<Part>, monitor: &Monitor) -> Result<Self> {
        match Self::of_part(&parts[0], monitor)? {
            lone if parts.len() == 1 && parts[0].partition.is_empty() => Ok(lone),
            Self::Columnar(_) => Ok(Self::Columnar(parts)),
            Self::Text(_) => FileChain::open(parts, monitor).map(Self::Text),
            Self::Csr(_) => Err(parts::not_joinable()),
        }
    }

    pub fn of_part(part: &Part, monitor: &Monitor) -> Result<Self> {
        let file = part.open()?;
        let bytes = Box::new(file.try_clone()?);
        let regular = file.metadata().is_ok_and(|found| found.is_file()).then_some(file);
        Self::identify(part.name.clone(), bytes, regular, 0, monitor)
            .map_err(|error| error.in_file(&part.name))
    }

    fn into_text(self, name: &Path) -> Result<Text> {
        match self {
            Self::Text(text) => Ok(text),
            _ => Err(Error::data("this is not a text file").in_file(name)),
        }
    }

    /// `regular` is the file of the `bytes`, if they are all of one. `depth` counts the archives around them.
    fn identify(
        name: PathBuf,
        mut bytes: Bytes,
        regular: Option<File>,
        depth: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        let start = peek(&mut bytes, START_BYTES)?;
        let unpack = |archive: Archive, file: File| {
            if depth == MOST_NESTED_ARCHIVES {
                return Err(Error::data("archives are nested too deep").with_help("unpack this one"));
            }
            let (member, bytes) = archive.graph(file, &name, monitor)?;
            Self::identify(member.clone(), bytes, None, depth + 1, monitor)
                .map_err(|error| error.in_file(member))
        };
        // A damaged binary file must not be taken for text.
        let magic = &start[..start.len().min(csr::MAGIC.len())];
        if csr::resembles_magic(magic) || Ending::of(&name) == Ending::Csr {
            return Ok(Self::Csr(seekable(regular, bytes, monitor)?));
        }
        if COLUMNAR.iter().any(|magic| start.starts_with(magic)) || Ending::of(&name).is_columnar() {
            return Ok(Self::Columnar(vec![Part::lone(name, seekable(regular, bytes, monitor)?)]));
        }
        if let Some(archive) = Archive::of(&start) {
            return unpack(archive, seekable(regular, bytes, monitor)?);
        }

        let mut stream = match &regular {
            Some(file) => Stream::of_file(file.try_clone()?)?,
            None => Stream::of_pipe(bytes)?,
        };
        let start = stream.peek(START_BYTES)?;
        if Archive::of(&start) == Some(Archive::Tar) {
            return unpack(Archive::Tar, seekable(regular, stream, monitor)?);
        }
        foreign::refuse_binary(&name, &start)?;
        Ok(Self::Text(Text::new(name.into(), stream, monitor.clone())))
    }
}

/// The regular file from its start, or else a temporary copy of the `bytes`.
fn seekable(regular: Option<File>, mut bytes: impl Read, monitor: &Monitor) -> Result<File> {
    let mut file = match regular {
        Some(file) => file,
        None => {
            let mut copy = tempfile::tempfile()?;
            copy_all(&mut bytes, &mut copy, monitor)?;
            copy
        }
    };
    file.rewind()?;
    Ok(file)
}

impl Text {
    /// Opens an input that can only be text.
    pub fn open(path: &Path, monitor: &Monitor) -> Result<Self> {
        Source::open(path, monitor)?.into_text(&name_of(path))
    }

    pub fn of_part(part: &Part, monitor: &Monitor) -> Result<Self> {
        Source::of_part(part, monitor)?.into_text(&part.name)
    }
}
