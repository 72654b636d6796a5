//! The files of an input that several workers read between them.

use std::fs::File;
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use twox_hash::XxHash64;

use super::walk::Search;
use super::{
    Entry, LazyCopy, Part, Place, Portion, choose, find_objects, local_entries, local_search, partition,
};
use crate::error::{Error, Result};
use crate::formats::s3::Bucket;
use crate::formats::source::is_standard_stream;
use crate::formats::{Allowed, Ending, Location};
use crate::monitor::Monitor;

pub(crate) struct Listing {
    /// The folder that has the files, unless the input names just one.
    root: Option<PathBuf>,
    /// In the order of their names. There is one at least.
    files: Vec<Entry>,
    bucket: Option<Bucket>,
}

impl Listing {
    /// The location that holds all that an input names: itself, or the folder above its first wildcard.
    pub fn location_of(input: &Path) -> Result<PathBuf> {
        Ok(match Location::of(input)? {
            Location::Local(path) => local_search(path)?.map_or_else(|| path.into(), |search| search.root),
            Location::S3 { bucket, key } => {
                format!("s3://{bucket}/{}", Search::new(key.as_ref(), |_| false)?.root.display()).into()
            }
        })
    }

    /// Whether an input is plainly one stream or one file here, of a format that is read from start to end.
    pub fn is_sequential(input: &Path) -> bool {
        let Ok(Location::Local(path)) = Location::of(input) else { return false };
        let cannot_split = |found: std::fs::Metadata| !(found.is_dir() || found.is_file() && splits(path));
        is_standard_stream(path) || path.metadata().is_ok_and(cannot_split)
    }

    /// Finds the files as any reader does, but looks in no folder that is not `allowed`, and takes no such file.
    pub fn new(input: &Path, allowed: Option<&Allowed>, monitor: &Monitor) -> Result<Self> {
        let check = |path: &Path| allowed.map_or(Ok(()), |allowed| allowed.resolve(path).map(drop));
        check(&Self::location_of(input)?)?;
        let listing = match Location::of(input)? {
            Location::Local(path) => match local_search(path)? {
                None => Self { root: None, files: vec![Entry::of_file(path.into())], bucket: None },
                Some(search) => {
                    let list = |folder: &Path| check(folder).and_then(|()| local_entries(folder));
                    let files = choose(search.run(&list, monitor)?, input, monitor)?;
                    Self { root: Some(search.root), files, bucket: None }
                }
            },
            Location::S3 { bucket, key } => {
                let bucket = Bucket::connect(bucket, monitor)?;
                let list =
                    |folder: &Path| check(&bucket.address_of(folder)).and_then(|()| bucket.entries(folder));
                let (root, files) = find_objects(&bucket, key, &list, input, monitor)?;
                Self { root, files, bucket: Some(bucket) }
            }
        };
        for file in &listing.files {
            check(&listing.name_of(file))?;
            if file.size == Some(Entry::UNKNOWN_SIZE) {
                let fault = format!("`{}` is missing, or is not a regular file", file.path.display());
                return Err(Error::new(crate::ErrorKind::Io, fault));
            }
        }
        Ok(listing)
    }

    fn name_of(&self, file: &Entry) -> PathBuf {
        self.bucket.as_ref().map_or_else(|| file.path.clone(), |bucket| bucket.address_of(&file.path))
    }

    /// Whether more than one reader can have a share.
    pub fn splits(&self) -> bool {
        self.files.len() > 1 || splits(&self.files[0].path)
    }

    /// Two processes that have the same one see files of the same names, sizes and versions.
    pub fn digest(&self) -> u64 {
        let mut hash = XxHash64::default();
        for Entry { path, size, version } in &self.files {
            hash.write(format!("{path:?} {size:?} {version:?}\n").as_bytes());
        }
        hash.finish()
    }

    /// All the parts, each with the portion that reader `index` of `count` takes. Of an object that it does not take
    /// whole, only what is read will be fetched.
    pub(in crate::formats) fn share(self, index: usize, count: usize) -> Result<Vec<Part>> {
        let sizes = Vec::from_iter(self.files.iter().map(|file| file.size.unwrap_or(0)));
        let part = |(file, portion): (&Entry, Portion)| Part {
            name: self.name_of(file),
            partition: self.root.iter().flat_map(|root| partition::between(root, &file.path)).collect(),
            portion,
            place: Place::Local(file.path.clone()),
        };
        let mut parts =
            Vec::from_iter(self.files.iter().zip(Portion::of_each(&sizes, index, count)).map(part));
        let Some(bucket) = self.bucket else { return Ok(parts) };

        let folder = Arc::new(tempfile::tempdir()?);
        let copy = |number: usize| folder.path().join(number.to_string());
        let whole =
            Vec::from_iter((0..parts.len()).filter(|&number| parts[number].portion == Portion::WHOLE));
        let ranges = Vec::from_iter(whole.iter().map(|&number| (&self.files[number], 0..sizes[number])));
        bucket.download_ranges(&ranges, |at| File::create(copy(whole[at])))?;
        let bucket = Arc::new(Mutex::new(bucket));
        for (number, (part, object)) in parts.iter_mut().zip(self.files).enumerate() {
            part.place = match part.portion {
                Portion::WHOLE => Place::Copy(folder.clone(), number),
                _ => Place::Lazy {
                    copy: LazyCopy::new(bucket.clone(), object, copy(number)).into(),
                    _folder: folder.clone(),
                },
            };
        }
        Ok(parts)
    }
}

/// Parquet is read a row group at a time, in any order.
fn splits(file: &Path) -> bool {
    Ending::of(file) == Ending::Parquet
}
