//! The files that a result was read from, none of which it may replace.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rpds::RedBlackTreeSetSync;

use super::location::Location;
use super::source::is_standard_stream;
use crate::error::{Error, ErrorKind, Result};
use crate::parallel::lock;

/// The files that rows were read from. What is made from the rows cannot be saved over them.
// Clones share their entries, so a table that grows by a file at a time stays cheap.
#[derive(Clone, Debug, Default)]
pub struct ReadFiles(RedBlackTreeSetSync<ReadFile>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct ReadFile {
    /// As the user gave it.
    name: PathBuf,
    /// Where a local file of that name was found, which outlasts a change of the working folder.
    place: Option<PathBuf>,
    /// Whether it was read as a stored relation or a checkpoint, which a later one is meant to replace.
    is_stored: bool,
}

impl ReadFiles {
    pub(crate) fn of(names: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(names.into_iter().flat_map(|name| ReadFile::all(name.as_ref(), false)).collect())
    }

    pub(crate) fn of_stored(file: &Path) -> Self {
        Self(ReadFile::all(file, true).into_iter().collect())
    }

    pub(crate) fn add(&mut self, other: &Self) {
        let mut fewer = other.0.clone();
        if fewer.size() > self.0.size() {
            std::mem::swap(&mut self.0, &mut fewer);
        }
        fewer.iter().for_each(|file| self.0.insert_mut(file.clone()));
    }

    /// In alphabetical order.
    pub(crate) fn names(&self) -> Vec<PathBuf> {
        let mut names = Vec::from_iter(self.0.iter().map(|file| file.name.clone()));
        names.dedup();
        names
    }

    /// Refuses an output that is one of the files, under any of its names.
    pub(crate) fn check_output(&self, output: &Path) -> Result<()> {
        refuse_any_of(self.0.iter(), output)
    }

    /// Refuses a folder of parts that has one of the files, or that only workers can see and is named as an input.
    pub(crate) fn check_folder(&self, folder: &Path) -> Result<()> {
        let (named, real) = (Location::portable(folder)?, folder.canonicalize().ok());
        let is_inside = |file: &&ReadFile| match &file.place {
            Some(place) => real.as_ref().is_some_and(|real| place.starts_with(real)),
            None => {
                !is_standard_stream(&file.name)
                    && Location::portable(&file.name).is_ok_and(|name| name.starts_with(&named))
            }
        };
        let Some(file) = self.0.iter().find(is_inside) else { return Ok(()) };
        let message = format!("the result is read from that folder, as {}", file.name.display());
        Err(Error::new(ErrorKind::Io, message).in_file(folder).with_help("write to another name"))
    }

    /// The same for the file of a stored relation or a checkpoint.
    pub(crate) fn check_stored(&self, file: &Path) -> Result<()> {
        refuse_any_of(self.0.iter().filter(|file| !file.is_stored), file)
    }
}

impl<'a> FromIterator<&'a Self> for ReadFiles {
    fn from_iter<I: IntoIterator<Item = &'a Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.add(part));
        all
    }
}

impl ReadFile {
    /// One at least, so that a pipe or a remote file is still listed.
    fn all(name: &Path, is_stored: bool) -> Vec<Self> {
        let places = Location::resolve(if is_standard_stream(name) { Path::new("/dev/stdin") } else { name });
        let places = places.into_iter().map(Some).chain([None]);
        places.map(|place| Self { name: name.into(), place, is_stored }).collect()
    }
}

fn refuse_any_of<'a>(mut files: impl Iterator<Item = &'a ReadFile>, output: &Path) -> Result<()> {
    let Some(target) = place_of(output) else { return Ok(()) };
    let is_target =
        |place: &PathBuf| place.is_file() && same_file::is_same_file(place, &target).unwrap_or(false);
    let Some(file) = files.find(|file| file.place.as_ref().is_some_and(is_target)) else { return Ok(()) };
    let alias = match &*file.name {
        name if is_standard_stream(name) => ", as standard input".to_owned(),
        name if name != output => format!(", as {}", name.display()),
        _ => String::new(),
    };
    let error = Error::new(ErrorKind::Io, format!("the result is read from that file{alias}"));
    let output = if is_standard_stream(output) { Path::new("stdout") } else { output };
    Err(error.in_file(output).with_help("write to another name"))
}

/// The regular file that an output leads to. For `-`, that is where the shell has sent standard output.
pub(super) fn place_of(output: &Path) -> Option<PathBuf> {
    let path = if is_standard_stream(output) { Path::new("/dev/stdout") } else { output };
    let Ok(Location::Local(path)) = Location::of(path) else { return None };
    path.canonicalize().ok().filter(|place| place.is_file())
}

/// The files that a pool of threads opens for expressions, whose names no plan shows.
#[derive(Clone, Default)]
pub(crate) struct ReadLog(Arc<Mutex<ReadFiles>>);

thread_local! {
    static THREAD_LOG: OnceCell<ReadLog> = const { OnceCell::new() };
}

impl ReadLog {
    /// Makes this the log of the current thread.
    pub fn attach(&self) {
        THREAD_LOG.with(|log| _ = log.set(self.clone()));
    }

    pub fn record(name: &Path) {
        THREAD_LOG.with(|log| _ = log.get().inspect(|log| lock(&log.0).add(&ReadFiles::of([name]))));
    }

    /// What has been recorded since the last call.
    pub fn take(&self) -> ReadFiles {
        std::mem::take(&mut lock(&self.0))
    }
}
