//! The folders and S3 prefixes that a worker may read and write.

use std::path::Path;

use super::folder::Folder;
use super::location::{Location, Resolved};
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

/// By default, none.
#[derive(Clone, Default)]
pub(crate) struct Allowed {
    roots: Vec<Resolved>,
    /// A client may add to them, as it does for the workers that it starts.
    pub takes_grants: bool,
}

impl Allowed {
    /// Adds a folder that exists, or `s3://BUCKET` with or without a prefix.
    pub fn add(&mut self, location: &Path) -> Result<()> {
        let root = || match Location::of_folder(location)? {
            Location::Local(path) => Ok(Resolved { bucket: None, path: path.canonicalize()? }),
            prefix => Resolved::of(prefix)
                .ok_or_else(|| Error::new(ErrorKind::Io, "a prefix cannot have `..` in it")),
        };
        self.roots.push(root().map_err(|error| error.in_file(location))?);
        Ok(())
    }

    /// Adds a location that a client names, if this worker takes grants. Fails unless it is then allowed.
    pub fn request(&mut self, location: &Path) -> Result<()> {
        if self.takes_grants && self.resolve(location).is_err() {
            self.roots.extend(Resolved::of(Location::of_folder(location)?));
        }
        self.resolve(location).map(drop)
    }

    /// An allowed folder, which need not exist yet.
    pub fn folder(&self, location: &Path, monitor: &Monitor) -> Result<Folder> {
        Folder::new(location, self.resolve(location)?, monitor)
    }

    /// The refusal is the same whether or not the location exists.
    pub(super) fn resolve(&self, location: &Path) -> Result<Resolved> {
        let is_allowed = |found: &Resolved| {
            self.roots.iter().any(|root| root.bucket == found.bucket && found.path.starts_with(&root.path))
        };
        Resolved::of(Location::of_folder(location)?).filter(is_allowed).ok_or_else(|| {
            Error::new(ErrorKind::Io, format!("`{}` is not in an allowed location", location.display()))
                .with_help("start each worker with `--allow LOCATION`, for a folder or an s3:// prefix that holds it")
        })
    }
}
