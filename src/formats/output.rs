//! Writing a file so that it is either whole or untouched.

use std::fs::File;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::location::Location;
use super::read_files::place_of;
use super::source::is_standard_stream;
use super::{Folder, PartsOutput, ReadFiles};
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

const TEMPORARY_START: &str = ".graphq-";
const TEMPORARY_END: &str = ".tmp";

/// Writes an output from start to end. A pipe or a device cannot be replaced, so it is written directly.
pub(super) fn write_output(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let write = || match replaced_by(path)? {
        Some(target) => replace(&target, |mut file| fill(&mut file)),
        None if is_standard_stream(path) => fill(&mut stdout()).and_then(|()| Ok(stdout().flush()?)),
        None => fill(&mut File::options().append(true).open(local(path)?)?),
    };
    write().map_err(|error| error.in_file(path))
}

/// The same for a format that is not written from start to end.
pub(super) fn write_seekable<T>(path: &Path, fill: impl FnOnce(File) -> Result<T>) -> Result<T> {
    let refusal = || Error::data("this format can only be written to a regular file");
    let write = || replace(&replaced_by(path)?.ok_or_else(refusal)?, fill);
    write().map_err(|error| error.in_file(path))
}

/// Fills a temporary file, which takes the place of `target` once it is complete and is deleted otherwise.
fn replace<T>(target: &Path, fill: impl FnOnce(File) -> Result<T>) -> Result<T> {
    let temporary = temporary_for(target)?;
    let outcome = fill(temporary.as_file().try_clone()?)?;
    temporary.as_file().sync_all()?;
    temporary.persist(target).map_err(|failure| failure.error)?;
    Ok(outcome)
}

/// An empty file beside `target`, with the permissions that it has or would get.
fn temporary_for(target: &Path) -> Result<NamedTempFile> {
    let temporary = temporary_names().make_in(folder_of(target), |path| File::create_new(path))?;
    if let Ok(old) = target.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    Ok(temporary)
}

/// Writes a file as graphq writes its own: whole or not at all. `-` is standard output.
pub fn write_file(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    write_output(path.as_ref(), |output| Ok(output.write_all(contents.as_ref())?))
}

/// The file that an output takes the place of, or `None` if it is written directly.
pub(super) fn replaced_by(output: &Path) -> Result<Option<PathBuf>> {
    let path = local(output)?;
    if is_stream(path) {
        return Ok(None);
    }
    // Opening a folder fails, with the system's own words for it.
    if path.is_dir() {
        let help = "name a file, or end the name in `/` for a table in parts";
        File::options().append(true).open(path).map_err(|error| Error::from(error).with_help(help))?;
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
    names.prefix(TEMPORARY_START).suffix(TEMPORARY_END);
    names
}

pub(super) fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY_START) && name.ends_with(TEMPORARY_END)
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

/// Refuses, before the work, one of the `folders` for tables in parts that is `read`, or would have other files.
pub(crate) fn check_folders(read: &ReadFiles, folders: &[&Path], outputs: &[&Path]) -> Result<()> {
    let files = outputs.iter().filter(|output| !is_standard_stream(output));
    let names =
        folders.iter().chain(files).map(|path| Location::portable(path)).collect::<Result<Vec<_>>>()?;
    for (&folder, name) in folders.iter().zip(&names) {
        read.check_folder(folder)?;
        let output = PartsOutput::new(folder)?;
        if names.iter().filter(|other| other.starts_with(name)).count() > 1 {
            let error = Error::new(ErrorKind::Io, "this run writes something else in that folder");
            return Err(error.in_file(folder).with_help("give each table a folder of its own"));
        }
        if folder.exists() {
            output.check(&Folder::anywhere(folder, &Monitor::default())?)?;
        }
    }
    Ok(())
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
            let Some(target) = replaced_by(output)? else { return Ok(()) };
            temporary_for(&target)?;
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
