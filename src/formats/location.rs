//! Paths that may be URLs.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use super::parts;
use super::s3::Bucket;
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

pub(crate) enum Location<'a> {
    Local(&'a Path),
    S3 { bucket: &'a str, key: &'a str },
}

impl<'a> Location<'a> {
    /// Refuses a scheme other than `file` and `s3`.
    pub fn of(path: &'a Path) -> Result<Self> {
        match Self::of_folder(path)? {
            Self::S3 { key: "", .. } => Err(no_object()),
            location => Ok(location),
        }
    }

    /// The same, but a whole bucket is a location too.
    pub fn of_folder(path: &'a Path) -> Result<Self> {
        let is_scheme =
            |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        let url =
            path.to_str().and_then(|text| text.split_once("://")).filter(|(scheme, _)| is_scheme(scheme));
        let Some((scheme, rest)) = url else { return Ok(Self::Local(path)) };
        match (&*scheme.to_ascii_lowercase(), rest.split_once('/').unwrap_or((rest, ""))) {
            ("file", _) => Ok(Self::Local(Path::new(rest))),
            ("s3", (bucket, key)) if is_bucket(bucket) => Ok(Self::S3 { bucket, key }),
            ("s3", _) => Err(no_object()),
            _ => Err(Error::new(ErrorKind::Io, format!("`{scheme}://` is not supported"))
                .with_help("use a local path, `file://` or `s3://`")),
        }
    }

    /// The one name of each local file that a path stands for: itself, or those of a folder or a pattern.
    pub(crate) fn resolve(path: &'a Path) -> Vec<PathBuf> {
        let Ok(Self::Local(path)) = Self::of(path) else { return Vec::new() };
        let files = parts::local_files(path).unwrap_or_else(|| vec![path.into()]);
        files.iter().filter_map(|file| file.canonicalize().ok()).collect()
    }

    /// The name by which another process finds a location: absolute, and with no `..`. Other links are kept,
    /// as another machine may resolve them differently.
    pub fn portable(path: &'a Path) -> Result<PathBuf> {
        let portable = || {
            let Self::Local(local) = Self::of_folder(path)? else { return Ok(path.into()) };
            let absolute = std::path::absolute(local)?;
            let Some(above) = absolute.ancestors().find(|above| above.ends_with("..")) else {
                return Ok(absolute);
            };
            Ok(above.canonicalize()?.iter().chain(absolute.iter().skip(above.iter().count())).collect())
        };
        portable().map_err(|error: Error| error.in_file(path))
    }

    pub fn open(self, monitor: &Monitor) -> Result<File> {
        match self {
            Self::Local(path) => Ok(File::open(path)?),
            Self::S3 { bucket, key } => {
                let bucket = Bucket::connect(bucket, monitor)?;
                bucket.download(bucket.find(key)??)
            }
        }
    }

    pub fn writable(self) -> Result<&'a Path> {
        match self {
            Self::Local(path) => Ok(path),
            Self::S3 { .. } => Err(Error::new(ErrorKind::Io, "`s3://` can be read, but not written")
                .with_help(
                    "write a local file and upload that, or end the name in `/` for a table in parts",
                )),
        }
    }
}

/// The one name of a location, with no symbolic link or `..` in it.
#[derive(Clone)]
pub(super) struct Resolved {
    pub bucket: Option<String>,
    pub path: PathBuf,
}

impl Resolved {
    /// `None` for a path that is relative, has `..` in it, or goes through a broken link.
    pub fn of(location: Location) -> Option<Self> {
        let goes_up = |path: &Path| path.components().any(|name| name == Component::ParentDir);
        match location {
            Location::S3 { bucket, key } => (!goes_up(key.as_ref()))
                .then(|| Self { bucket: Some(bucket.into()), path: Path::new(key).components().collect() }),
            Location::Local(path) if goes_up(path) || path.is_relative() => None,
            Location::Local(path) => {
                let existing = path.ancestors().find(|above| above.symlink_metadata().is_ok())?;
                let mut real = existing.canonicalize().ok()?;
                real.extend(path.strip_prefix(existing).ok()?);
                Some(Self { bucket: None, path: real })
            }
        }
    }
}

fn no_object() -> Error {
    Error::new(ErrorKind::Io, "this names no object").with_help("write s3://BUCKET/KEY")
}

/// A bucket's name goes into an address, where another character could send the credentials elsewhere.
fn is_bucket(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}
