//! A folder of files that graphq names, on a disk or in S3.

use std::fs::File;
use std::io::ErrorKind::NotFound;
use std::path::{Component, Path, PathBuf};

use super::Transaction;
use super::location::{Location, Resolved};
use super::output::is_temporary;
use super::s3::Bucket;
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

/// It follows no link, so it reaches nothing outside itself.
pub(crate) struct Folder {
    /// What messages call it.
    name: PathBuf,
    /// On the disk, or within the bucket.
    path: PathBuf,
    bucket: Option<Bucket>,
}

impl Folder {
    pub(super) fn new(name: &Path, Resolved { bucket, path }: Resolved, monitor: &Monitor) -> Result<Self> {
        let bucket = bucket.map(|bucket| Bucket::connect(&bucket, monitor)).transpose()?;
        Ok(Self { name: name.into(), path, bucket })
    }

    /// For the user's own process. A worker gets its folders from its list of allowed locations.
    pub fn anywhere(location: &Path, monitor: &Monitor) -> Result<Self> {
        let broken =
            || Error::new(ErrorKind::Io, "this goes through a broken link or `..`").in_file(location);
        let resolved =
            Resolved::of(Location::of_folder(&Location::portable(location)?)?).ok_or_else(broken)?;
        Self::new(location, resolved, monitor)
    }

    /// The names of its files and folders, in order. A folder that does not exist has none.
    pub fn list(&self) -> Result<Vec<String>> {
        let list = || -> Result<Vec<PathBuf>> {
            match &self.bucket {
                Some(bucket) => Ok(bucket.entries(&self.path)?.into_iter().map(|entry| entry.path).collect()),
                None if !self.path.try_exists()? => Ok(Vec::new()),
                None => self.path.read_dir()?.map(|entry| Ok(entry?.path())).collect(),
            }
        };
        let paths = list().map_err(|error| error.in_file(&self.name))?;
        let mut names =
            Vec::from_iter(paths.iter().filter_map(|it| Some(it.file_name()?.to_string_lossy().into())));
        names.sort_unstable();
        Ok(names)
    }

    /// Opens a file, or a temporary copy of an object.
    #[cfg(feature = "cluster")]
    pub fn open(&self, name: &str) -> Result<File> {
        self.with_file(name, |path| match &self.bucket {
            Some(bucket) => bucket.download(bucket.find(&path.to_string_lossy())??),
            None if path.symlink_metadata()?.is_file() => Ok(File::open(path)?),
            None => Err(Error::new(ErrorKind::Io, "this is not a regular file")),
        })
    }

    /// Adds or replaces a file, whole or not at all. `write` makes it at a path that ends in `name`.
    pub fn write(&self, name: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.with_file(name, |path| match &self.bucket {
            Some(bucket) => {
                let staging = tempfile::tempdir()?;
                let copy = staging.path().join(name);
                write(&copy).map_err(|error| error.renaming(&copy, &self.name.join(name)))?;
                bucket.upload(path, File::open(copy)?)
            }
            None => {
                std::fs::create_dir_all(&self.path)?;
                let mut transaction = Transaction::default();
                transaction.store(path, write)?;
                transaction.commit()
            }
        })
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.with_file(from, |from| {
            self.with_file(to, |to| match &self.bucket {
                Some(bucket) => bucket.rename(from, to),
                None => Ok(std::fs::rename(from, to)?),
            })
        })
    }

    /// Removes a file, if it is there.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.with_file(name, |path| match &self.bucket {
            Some(bucket) => bucket.remove(path),
            None => unless_missing(std::fs::remove_file(path)),
        })
    }

    /// Removes what writers that were killed have left. An upload leaves nothing here.
    pub fn remove_temporaries(&self) -> Result<()> {
        let names = if self.bucket.is_none() { self.list()? } else { Vec::new() };
        names.iter().filter(|name| is_temporary(name)).try_for_each(|name| {
            self.with_file(name, |path| {
                unless_missing(std::fs::remove_dir_all(path).or_else(|_| std::fs::remove_file(path)))
            })
        })
    }

    /// Removes the folder and all that is in it, if it is there.
    #[cfg(feature = "cluster")]
    pub fn remove_all(&self) -> Result<()> {
        if self.bucket.is_some() {
            return self.list()?.iter().try_for_each(|name| self.remove(name));
        }
        unless_missing(std::fs::remove_dir_all(&self.path)).map_err(|error| error.in_file(&self.name))
    }

    fn with_file<T>(&self, name: &str, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let outcome = match Vec::from_iter(Path::new(name).components())[..] {
            [Component::Normal(name)] => work(&self.path.join(name)),
            _ => Err(Error::new(ErrorKind::Io, "this is not the name of a file in the folder")),
        };
        outcome.map_err(|error| error.in_file(self.name.join(name)))
    }
}

fn unless_missing(removal: std::io::Result<()>) -> Result<()> {
    Ok(removal.or_else(|error| if error.kind() == NotFound { Ok(()) } else { Err(error) })?)
}
