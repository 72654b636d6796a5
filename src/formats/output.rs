//! Writing a file so that it is either whole or untouched.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::ReadFiles;
use super::location::Location;
use super::read_files::place_of;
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
        let Some(target) = replaced_by(path)? else {
            return Ok(Self {
                file: Some(File::options().append(true).open(local(path)?)?),
                replacement: None,
            });
        };
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        let (file, temporary) =
            temporary_names().make_in(folder_of(&target), |path| options.open(path))?.into_parts();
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
            let mut output = Self::create(path)?;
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

/// The file that an output takes the place of, or `None` if it is written directly.
pub(super) fn replaced_by(output: &Path) -> Result<Option<PathBuf>> {
    let path = local(output)?;
    // Opening a folder fails, with the system's own words for it.
    if is_stream(path) || path.is_dir() {
        return Ok(None);
    }
    // A rename would ignore the permissions.
    if path.metadata().is_ok_and(|old| old.permissions().readonly()) {
        return Err(Error::new(ErrorKind::Io, "this file is read-only").with_help("write to another name"));
    }
    // Going through a symbolic link keeps the link.
    let new_place = |_| Ok(folder_of(path).canonicalize()?.join(path.file_name().unwrap_or_default()));
    path.canonicalize().or_else(new_place).map(Some)
}

pub(super) fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(".graphq-").suffix(".tmp");
    names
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

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Refuses, before the work, one of the `outputs` or of the files of `stored` relations that cannot be
/// written, would be twice, or is `read`.
pub(crate) fn check_outputs(read: &ReadFiles, outputs: &[&Path], stored: &[PathBuf]) -> Result<()> {
    stored.iter().try_for_each(|file| read.check_stored(file))?;
    // Streams may share a file, but a replacement would lose what they put in it.
    let streams = outputs.iter().filter(|output| local(output).is_ok_and(is_stream));
    let mut taken = Vec::from_iter(streams.filter_map(|stream| place_of(stream)));
    taken.extend(stored.iter().filter_map(|file| replaced_by(file).ok()?));
    outputs.iter().try_for_each(|&output| {
        read.check_output(output)?;
        let mut check = || {
            if is_stream(local(output)?) {
                return Ok(());
            }
            let Output { replacement: Some((_, target)), .. } = Output::create(output)? else {
                return Ok(());
            };
            if taken.contains(&target) {
                let error = Error::new(ErrorKind::Io, "this run already writes that file");
                return Err(error.with_help("write to another name"));
            }
            taken.push(target);
            Ok(())
        };
        check().map_err(|error| error.in_file(output))
    })
}
