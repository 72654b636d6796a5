//! The files of one input: a lone file, those of a folder, or those that match a pattern.

#[cfg_attr(not(all(feature = "cluster", feature = "parquet")), allow(dead_code))]
mod lazy_copy;
#[cfg(feature = "cluster")]
mod listing;
mod logs;
mod names;
mod output;
mod partition;
mod portion;
mod walk;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

pub(super) use self::lazy_copy::LazyCopy;
#[cfg(feature = "cluster")]
pub(crate) use self::listing::Listing;
pub(crate) use self::output::PartsOutput;
use self::portion::Portion;
pub(super) use self::walk::Entry;
use self::walk::{Lister, Search};
use super::ending::plain_extension;
use super::location::Location;
use super::s3::Bucket;
use crate::error::{Error, ErrorKind, Result, counted};
use crate::monitor::Monitor;

#[derive(Clone)]
pub(super) struct Part {
    /// What messages call it.
    pub name: PathBuf,
    /// The columns and values in the names of its folders, such as `day=3`. A value may be null.
    pub partition: Vec<(String, Option<String>)>,
    /// What this process reads of it.
    pub portion: Portion,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Open(Arc<File>),
    Local(PathBuf),
    /// Downloaded, under its number.
    Copy(Arc<TempDir>, usize),
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    Lazy {
        copy: Arc<LazyCopy>,
        _folder: Arc<TempDir>,
    },
}

impl Part {
    pub fn lone(name: PathBuf, file: File) -> Self {
        Self { name, partition: Vec::new(), portion: Portion::WHOLE, place: Place::Open(file.into()) }
    }

    pub fn open(&self) -> Result<File> {
        let (file, copy) = self.open_lazily()?;
        copy.iter().try_for_each(|copy| copy.fetch(0..u64::MAX))?;
        Ok(file)
    }

    /// The file, and the copy that must fetch its bytes before they are read, if it is one.
    pub fn open_lazily(&self) -> Result<(File, Option<Arc<LazyCopy>>)> {
        let (file, copy) = match &self.place {
            Place::Open(file) => (file.try_clone(), None),
            Place::Local(path) => (File::open(path), None),
            Place::Copy(folder, number) => (File::open(folder.path().join(number.to_string())), None),
            Place::Lazy { copy, .. } => (copy.open(), Some(copy.clone())),
        };
        Ok((file.map_err(|error| Error::from(error).in_file(&self.name))?, copy))
    }
}

/// The parts in the order of their names. There is one at least.
pub(super) fn open(path: &Path, monitor: &Monitor) -> Result<Vec<Part>> {
    match Location::of(path)? {
        Location::Local(local) => match local_search(local)? {
            None => Ok(vec![Part::lone(path.into(), File::open(local)?)]),
            Some(search) => {
                let part = |Entry { path, .. }| Part {
                    partition: partition::between(&search.root, &path),
                    name: path.clone(),
                    portion: Portion::WHOLE,
                    place: Place::Local(path),
                };
                Ok(choose(search.run(&local_entries, monitor)?, path, monitor)?
                    .into_iter()
                    .map(part)
                    .collect())
            }
        },
        Location::S3 { bucket, key } => download(&Bucket::connect(bucket, monitor)?, key, path, monitor),
    }
}

/// The files that a local path stands for, if it is a folder or a pattern that can be searched.
pub(super) fn local_files(path: &Path) -> Option<Vec<PathBuf>> {
    let found = local_search(path).ok()??.run(&local_entries, &Monitor::default()).ok()?;
    Some(found.into_iter().map(|entry| entry.path).collect())
}

/// A name that exists is no pattern, whatever its characters.
fn local_search(path: &Path) -> Result<Option<Search>> {
    if path.exists() && !path.is_dir() {
        return Ok(None);
    }
    let search = Search::new(path, Path::is_dir)?;
    Ok((path.is_dir() || search.has_pattern()).then_some(search))
}

fn local_entries(folder: &Path) -> Result<Vec<Entry>> {
    let entry =
        |found: std::io::Result<std::fs::DirEntry>| Ok(Entry::of_file(folder.join(found?.file_name())));
    let entries = Path::new(".").join(folder).read_dir().and_then(|entries| entries.map(entry).collect());
    entries.map_err(|error| Error::from(error).in_file(folder))
}

/// The objects that a key stands for, and their folder, unless it names just one. S3 has no folders, only keys
/// that start alike. A tool may mark one with an empty object.
fn find_objects(
    bucket: &Bucket,
    key: &str,
    list: Lister,
    input: &Path,
    monitor: &Monitor,
) -> Result<(Option<PathBuf>, Vec<Entry>)> {
    let lone = |object| (None, vec![object]);
    let object = match bucket.find(key)? {
        Ok(object) if object.size != Some(0) => return Ok(lone(object)),
        empty_or_missing => empty_or_missing,
    };
    let search = Search::new(Path::new(key), |_| false)?;
    if !search.has_pattern() && list(&search.root).map_or(true, |entries| entries.is_empty()) {
        return monitor.check().and(object).map(lone);
    }
    let objects = choose(search.run(list, monitor)?, input, monitor)?;
    Ok((Some(search.root), objects))
}

fn download(bucket: &Bucket, key: &str, path: &Path, monitor: &Monitor) -> Result<Vec<Part>> {
    let (root, mut objects) = find_objects(bucket, key, &|folder| bucket.entries(folder), path, monitor)?;
    let Some(root) = root else {
        return Ok(vec![Part::lone(path.into(), bucket.download(objects.remove(0))?)]);
    };
    let folder = Arc::new(tempfile::tempdir()?);
    let ranges = Vec::from_iter(objects.iter().map(|object| (object, 0..object.size.unwrap_or(0))));
    bucket.download_ranges(&ranges, |number| File::create(folder.path().join(number.to_string())))?;
    let part = |(number, object): (usize, &Entry)| Part {
        name: bucket.address_of(&object.path),
        partition: partition::between(&root, &object.path),
        portion: Portion::WHOLE,
        place: Place::Copy(folder.clone(), number),
    };
    Ok(objects.iter().enumerate().map(part).collect())
}

/// Those that are not empty. They must have one ending, or else the folder holds more than one input.
fn choose(mut files: Vec<Entry>, input: &Path, monitor: &Monitor) -> Result<Vec<Entry>> {
    if files.is_empty() {
        return Err(Error::new(ErrorKind::Io, "there is no file to read here"));
    }
    let found = files.len();
    if files.iter().any(|file| file.size != Some(0)) {
        files.retain(|file| file.size != Some(0));
    }
    // Numbered parts may end in their numbers.
    let ending =
        |file: &Entry| plain_extension(&file.path).replace(|letter: char| letter.is_ascii_digit(), "");
    if let Some(other) = files.iter().find(|file| ending(file) != ending(&files[0])) {
        let (first, other) = (files[0].path.display(), other.path.display());
        return Err(Error::data(format!("`{first}` and `{other}` are files of different kinds"))
            .with_help("name one file, or a pattern such as 'FOLDER/*.parquet'"));
    }
    let empty = found - files.len();
    let skipped =
        if empty > 0 { format!(", and skipping {}", counted(empty, "empty file")) } else { String::new() };
    monitor.note_on(input, format_args!("reading {}{skipped}", counted(files.len(), "file")));
    Ok(files)
}

/// For a format in which a file is a whole.
pub(super) fn not_joinable() -> Error {
    Error::data("several files in this format cannot be read as one")
        .with_help("name one file, or convert each to .csv or .parquet first")
}
