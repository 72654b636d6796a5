//! Finding the files of a folder or a pattern, on a disk or in a bucket.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::logs;
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

/// A file or a folder.
pub(in crate::formats) struct Entry {
    pub path: PathBuf,
    /// `None` for a folder.
    pub size: Option<u64>,
    /// The tag of an object or the time of a file, which changes with its contents.
    #[cfg_attr(not(any(feature = "s3", feature = "cluster")), expect(dead_code))]
    pub version: Option<String>,
}

/// Gives the entries of a folder.
pub(super) type Lister<'a> = &'a dyn Fn(&Path) -> Result<Vec<Entry>>;

pub(super) struct Search {
    /// The folder that has all the files.
    pub root: PathBuf,
    /// One for each level below it. Whatever is in a folder that the last matches is taken.
    patterns: Vec<Pattern>,
}

impl Entry {
    pub(super) const UNKNOWN_SIZE: u64 = u64::MAX;

    /// What cannot be looked at passes for a file, and fails only if it is read.
    pub(super) fn of_file(path: PathBuf) -> Self {
        let found = path.metadata();
        let version = found.iter().find_map(|found| found.modified().ok()).map(|time| format!("{time:?}"));
        let size = match found {
            Ok(found) if found.is_dir() => None,
            Ok(found) if found.is_file() => Some(found.len()),
            _ => Some(Self::UNKNOWN_SIZE),
        };
        Self { path, size, version }
    }

    pub(super) fn name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }
}

impl Search {
    /// The patterns start at the first name with a wildcard that is not a folder's own.
    pub fn new(path: &Path, is_folder: impl Fn(&Path) -> bool) -> Result<Self> {
        let (mut root, mut patterns) = (PathBuf::new(), Vec::new());
        for name in path {
            let text = name.to_string_lossy();
            if patterns.is_empty() && (!text.contains(['*', '?', '[']) || is_folder(&root.join(name))) {
                root.push(name);
                continue;
            }
            let wrong = |error: glob::PatternError| {
                Error::new(ErrorKind::Io, format!("this is no file, and no pattern either: {}", error.msg))
            };
            patterns.push(Pattern::new(&text).map_err(wrong)?);
        }
        Ok(Self { root, patterns })
    }

    pub fn has_pattern(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// The files, in the order of their names.
    pub fn run(&self, list: Lister, monitor: &Monitor) -> Result<Vec<Entry>> {
        logs::refuse_above(&self.root, list)?;
        let (mut files, mut folders) = (Vec::new(), vec![(self.root.clone(), &self.patterns[..])]);
        while let Some((folder, patterns)) = folders.pop() {
            monitor.check()?;
            let entries = list(&folder)?;
            logs::refuse(&entries, list)?;
            let is_recursive = patterns.first().is_some_and(|first| first.as_str() == "**");
            if is_recursive {
                folders.push((folder, &patterns[1..]));
            }
            for entry in entries.into_iter().filter(|entry| matches(patterns.first(), &entry.name())) {
                let rest = if is_recursive { patterns } else { patterns.get(1..).unwrap_or_default() };
                match entry.size {
                    None => folders.push((entry.path, rest)),
                    Some(_) if rest.is_empty() => files.push(entry),
                    Some(_) => (),
                }
            }
        }
        if files.is_empty() && self.has_pattern() {
            return Err(Error::new(ErrorKind::Io, "no file matches this pattern"));
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        Ok(files)
    }
}

/// Markers and checksums, such as `_SUCCESS` and `.part-0.crc`, match only a pattern that starts as they do.
fn matches(pattern: Option<&Pattern>, name: &str) -> bool {
    let names_hidden = pattern.is_some_and(|pattern| pattern.as_str().starts_with(['.', '_']));
    (!is_hidden(name) || names_hidden) && pattern.is_none_or(|pattern| pattern.matches(name))
}

pub(super) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}
