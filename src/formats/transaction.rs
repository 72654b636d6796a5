//! Writing several files so that all of them appear, or none.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempDir;

use super::output::{folder_of, replaced_by, temporary_names};
use super::{Folder, PartsOutput, ReadFiles, write_file};
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;
use crate::parallel::lock;
use crate::storage::{Batch, Type};

/// The folder of each file that is staged in this process.
static STAGED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Files that are written in full, and replace their targets only on [`commit`](Self::commit).
/// Dropping it discards them.
///
/// A pipe or a device cannot wait, and is written at once. A pipe that its reader has closed is no
/// error here, so that it does not cost the other files.
#[derive(Default)]
#[must_use = "nothing is replaced until `commit`"]
pub struct Transaction {
    /// What none of the files may replace.
    pub(crate) read: ReadFiles,
    files: Vec<Staged>,
    /// Dropped after the files in them.
    new_folders: NewFolders,
    notes: Vec<(Monitor, String)>,
    parts: Vec<StagedParts>,
}

/// What becomes of a table that is staged as a folder of parts.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Fate {
    Publish,
    Discard,
}

struct StagedParts {
    location: PathBuf,
    finish: Box<dyn Fn(Fate) -> Result<()> + Send + Sync>,
    is_published: bool,
}

impl Drop for StagedParts {
    fn drop(&mut self) {
        if !self.is_published {
            _ = (self.finish)(Fate::Discard);
        }
    }
}

struct Staged {
    /// Beside the target, so that a rename is atomic.
    folder: TempDir,
    file: PathBuf,
    target: PathBuf,
    is_new: bool,
}

/// Folders that were made for the files, from the outermost.
#[derive(Default)]
struct NewFolders(Vec<PathBuf>);

impl Drop for NewFolders {
    fn drop(&mut self) {
        // Only an empty one can be removed.
        self.0.iter().rev().for_each(|folder| _ = std::fs::remove_dir(folder));
    }
}

impl Transaction {
    pub(crate) fn after_reading(read: ReadFiles) -> Self {
        Self { read, ..Self::default() }
    }

    /// Adds a file with these contents. `-` is standard output.
    pub fn write(&mut self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        self.add(path.as_ref(), |path| write_file(path, contents))
    }

    /// Adds the file that `write` makes at the path that it is given, which ends as `path` does.
    pub(crate) fn add(&mut self, path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.read.check_output(path)?;
        match replaced_by(path).map_err(|error| error.in_file(path))? {
            Some(target) => self.replace(target, path, write),
            None => {
                write(path).or_else(|it| if it.kind() == ErrorKind::ClosedPipe { Ok(()) } else { Err(it) })
            }
        }
    }

    /// Adds a table, as a folder of parts that this process writes.
    pub(crate) fn add_parts(
        &mut self,
        location: &Path,
        schema: (&[String], &[Type]),
        rows: &Batch,
        monitor: &Monitor,
    ) -> Result<()> {
        self.read.check_folder(location)?;
        let (output, folder) = (PartsOutput::new(location)?, Folder::anywhere(location, monitor)?);
        output.check(&folder)?;
        let staged = output.stage(&folder, schema, rows, (0, PartsOutput::count(rows)), monitor);
        let folder = Mutex::new(folder);
        self.expect_parts(location, move |fate| {
            let folder = &lock(&folder);
            match fate {
                Fate::Discard => output.discard(folder),
                Fate::Publish => PartsOutput::publish(folder, output.staged(folder)?)
                    .and_then(|()| output.remove_others(folder)),
            }
        });
        staged.inspect_err(|_| drop(self.parts.pop()))
    }

    /// Adds a folder of parts that something else stages, and will `finish`.
    pub(crate) fn expect_parts(
        &mut self,
        location: &Path,
        finish: impl Fn(Fate) -> Result<()> + Send + Sync + 'static,
    ) {
        self.parts.push(StagedParts {
            location: location.into(),
            finish: Box::new(finish),
            is_published: false,
        });
    }

    pub(crate) fn has_parts(&self, location: &Path) -> bool {
        self.parts.iter().any(|parts| parts.location == location)
    }

    /// The same as [`add`](Self::add) for a file that graphq names and keeps up. It may replace what was read as such, and a
    /// symbolic link is replaced rather than followed out of its folder.
    pub(crate) fn store(&mut self, file: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.read.check_stored(file)?;
        self.replace(file.into(), file, write)
    }

    /// Users know the `target` as `name`.
    fn replace(
        &mut self,
        target: PathBuf,
        name: &Path,
        write: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let staged = Staged::new(target, name).map_err(|error| Error::from(error).in_file(name))?;
        write(&staged.file).map_err(|error| error.renaming(&staged.file, name))?;
        self.files.push(staged);
        Ok(())
    }

    /// Creates a folder if there is none. It stays only if a file is put in it.
    pub(crate) fn make_folder(&mut self, folder: &Path) -> Result<()> {
        let missing = Vec::from_iter(folder.ancestors().take_while(|folder| !folder.exists()));
        self.new_folders.0.extend(missing.into_iter().rev().map(PathBuf::from));
        std::fs::create_dir_all(folder).map_err(|error| Error::from(error).in_file(folder))
    }

    /// Gives `monitor` a note once the files are in place.
    pub(crate) fn then_note(&mut self, monitor: &Monitor, note: String) {
        self.notes.push((monitor.clone(), note));
    }

    /// Discards the files of every transaction, for a process that is about to end without dropping them.
    pub fn discard_all() {
        lock(&STAGED).iter().for_each(|folder| _ = std::fs::remove_dir_all(folder));
    }

    /// Puts every file in its place. If one cannot be, the old files are put back.
    pub fn commit(mut self) -> Result<()> {
        self.files.iter().for_each(Staged::keep_old);
        for (done, Staged { file, target, .. }) in self.files.iter().enumerate() {
            if let Err(error) = std::fs::rename(file, target) {
                self.files[..done].iter().for_each(Staged::restore_old);
                return Err(Error::from(error).in_file(target));
            }
        }
        for parts in &mut self.parts {
            (parts.finish)(Fate::Publish).inspect_err(|_| self.files.iter().for_each(Staged::restore_old))?;
            parts.is_published = true;
        }
        self.notes.iter().for_each(|(monitor, note)| monitor.note(note));
        Ok(())
    }
}

impl Staged {
    fn new(target: PathBuf, name: &Path) -> std::io::Result<Self> {
        let folder = temporary_names().tempdir_in(folder_of(&target))?;
        let file = folder.path().join(name.file_name().unwrap_or_default());
        // A writer keeps the permissions of the file that it finds.
        if let Ok(old) = target.metadata() {
            std::fs::File::create(&file)?.set_permissions(old.permissions())?;
        }
        lock(&STAGED).insert(folder.path().into());
        Ok(Self { is_new: target.symlink_metadata().is_err(), folder, file, target })
    }

    fn old(&self) -> PathBuf {
        self.folder.path().join(if self.file.ends_with("old") { "older" } else { "old" })
    }

    /// Keeps the old file for a rollback, if the file system has hard links.
    fn keep_old(&self) {
        _ = std::fs::hard_link(&self.target, self.old());
    }

    /// Errors are ignored, as the one that caused the rollback is reported.
    fn restore_old(&self) {
        _ = if self.is_new {
            std::fs::remove_file(&self.target)
        } else {
            std::fs::rename(self.old(), &self.target)
        };
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        lock(&STAGED).remove(self.folder.path());
    }
}
