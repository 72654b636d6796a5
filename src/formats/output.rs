//! Writing a file so that it is either whole or untouched.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::location::Location;
use super::source::is_standard_stream;
use crate::error::{Error, ErrorKind, Result};

/// A temporary file that takes its target's place once it is complete, and is
/// deleted otherwise. A pipe or a device cannot be replaced, so it is written directly.
pub(super) struct Output {
    /// `None` for standard output.
    file: Option<File>,
    replacement: Option<(TempPath, PathBuf)>,
}

impl Output {
    fn create(path: &Path) -> Result<Self> {
        if is_standard_stream(path) {
            return Ok(Self { file: None, replacement: None });
        }
        // Opening a folder fails, with the system's own words for it.
        if is_stream(path) || path.is_dir() {
            return Ok(Self { file: Some(File::options().append(true).open(path)?), replacement: None });
        }
        // A rename would not ask.
        if path.metadata().is_ok_and(|old| old.permissions().readonly()) {
            return Err(
                Error::new(ErrorKind::Io, "this file is read-only").with_help("write to another name")
            );
        }
        // Going through a symbolic link keeps the link.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        let mut builder = tempfile::Builder::new();
        let temporary =
            builder.prefix(".graphq-").suffix(".tmp").make_in(folder_of(&target), |path| options.open(path));
        let (file, temporary) = temporary?.into_parts();
        if let Ok(old) = target.metadata() {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { file: Some(file), replacement: Some((temporary, target)) })
    }

    /// The file, for a format that is not written from start to end.
    pub fn seekable(&self) -> Result<File> {
        match (&self.file, &self.replacement) {
            (Some(file), Some(_)) => Ok(file.try_clone()?),
            _ => Err(Error::data("this format can only be written to a regular file")),
        }
    }

    fn commit(mut self) -> Result<()> {
        self.flush()?;
        if let (Some(file), Some((temporary, target))) = (self.file, self.replacement) {
            file.sync_all()?;
            temporary.persist(target).map_err(|failure| failure.error)?;
        }
        Ok(())
    }

    /// Creates, fills and commits.
    pub fn write_with<T>(path: &Path, fill: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let write = || {
            let mut output = Self::create(local(path)?)?;
            let outcome = fill(&mut output)?;
            output.commit().map(|()| outcome)
        };
        write().map_err(|error| error.in_file(path))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.file.as_mut().map_or_else(|| std::io::stdout().write(bytes), |file| file.write(bytes))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.as_mut().map_or_else(|| std::io::stdout().flush(), File::flush)
    }
}

/// Writes a file as graphq writes its own: whole or not at all. `-` is standard output.
pub fn write_file(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    Output::write_with(path.as_ref(), |output| Ok(output.write_all(contents.as_ref())?))
}

/// Where to spill while an output is made.
pub(super) fn spill_folder(output: &Path) -> Result<PathBuf> {
    local(output).map(|path| if is_stream(path) { std::env::temp_dir() } else { folder_of(path).into() })
}

fn local(path: &Path) -> Result<&Path> {
    Location::of(path).and_then(Location::writable).map_err(|error| error.in_file(path))
}

fn is_stream(path: &Path) -> bool {
    // These may lead to a file that the shell has opened, and that has other output in it.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name));
    is_standard_stream(path)
        || is_descriptor
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Refuses a file that cannot be written, or would be twice, or that is `read`, under any of its names.
pub(crate) fn refuse_overwriting<'a>(
    read: impl IntoIterator<Item = &'a Path>,
    written: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let mut taken: Vec<PathBuf> = read.into_iter().filter_map(Location::resolve).collect();
    let written: Vec<&Path> = written.into_iter().map(local).collect::<Result<_>>()?;
    for path in written.into_iter().filter(|path| !is_stream(path)) {
        let new_place = || {
            let folder = folder_of(path).canonicalize().map_err(|error| Error::from(error).in_file(path))?;
            Ok::<_, Error>(folder.join(path.file_name().unwrap_or_default()))
        };
        let place = path.canonicalize().or_else(|_| new_place())?;
        if taken.contains(&place) {
            let error = Error::new(ErrorKind::Io, "this run already reads or writes that file");
            return Err(error.in_file(path).with_help("write to another name"));
        }
        Output::create(path).map_err(|error| error.in_file(path))?;
        taken.push(place);
    }
    Ok(())
}
