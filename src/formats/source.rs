//! Opening an input, and telling by its first bytes what it is.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use super::archive::Archive;
use super::compressed::{Bytes, copy_all, peek};
use super::ending::Ending;
use super::location::Location;
use super::text::{Stream, Text};
use super::{csr, foreign};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// The magic word, and the first field of a page header.
const PARQUET: &[u8] = b"PAR1\x15";
/// Enough of a file to tell its format. A tar archive shows its own late.
const START_BYTES: usize = 512;
/// An archive may hold itself.
const MOST_NESTED_ARCHIVES: usize = 2;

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
        let open = || {
            if is_standard_stream(path) {
                return Self::identify(name_of(path), Box::new(io::stdin()), None, 0, monitor);
            }
            let file = Location::of(path)?.open(monitor)?;
            let bytes = Box::new(file.try_clone()?);
            let regular = file.metadata().is_ok_and(|found| found.is_file()).then_some(file);
            Self::identify(name_of(path), bytes, regular, 0, monitor)
        };
        open().map_err(|error| error.in_file(name_of(path)))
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
        if start.starts_with(PARQUET) || Ending::of(&name) == Ending::Parquet {
            return Ok(Self::Parquet(seekable(regular, bytes, monitor)?));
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
        foreign::refuse_binary(&start, &name)?;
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
    /// Opens a file that can only be text.
    pub fn open(path: &Path, monitor: &Monitor) -> Result<Self> {
        match Source::open(path, monitor)? {
            Source::Text(text) => Ok(text),
            _ => Err(Error::data("this is not a text file").in_file(name_of(path))),
        }
    }
}
