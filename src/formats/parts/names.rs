//! The names of the parts that graphq writes. They tell whether a folder has all of one result, and no more.

use std::fmt;

use crate::error::{Error, Result};

/// Such as `part-00002-of-00008-5f0c1d2e3a4b6978.parquet`. The parts count from 0.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct PartName {
    pub index: usize,
    pub count: usize,
    /// Tells the parts of one result from those of another.
    pub run: u64,
    pub ending: String,
}

impl PartName {
    pub fn parse(name: &str) -> Option<Self> {
        let (stem, ending) = name.split_once('.')?;
        let ["part", index, "of", count, run] = Vec::from_iter(stem.split('-'))[..] else { return None };
        let (index, count, run) =
            (index.parse().ok()?, count.parse().ok()?, u64::from_str_radix(run, 16).ok()?);
        Some(Self { index, count, run, ending: ending.into() }).filter(|part| part.to_string() == name)
    }

    /// Its name until all the parts are written, which readers of folders skip.
    pub fn staged(&self) -> String {
        format!(".{self}.tmp")
    }

    pub fn parse_staged(name: &str) -> Option<Self> {
        Self::parse(name.strip_prefix('.')?.strip_suffix(".tmp")?)
    }

    /// Fails unless these are all the parts of one result, or there is none.
    pub fn require_whole(parts: &[Self]) -> Result<()> {
        let Some(first) = parts.first() else { return Ok(()) };
        let fault = if parts.iter().any(|part| (part.run, part.count) != (first.run, first.count)) {
            "this folder has parts of more than one result".to_owned()
        } else if parts.len() != first.count {
            format!("this folder has {} of a result's {} parts", parts.len(), first.count)
        } else {
            return Ok(());
        };
        Err(Error::data(fault).with_help("wait for the job that writes them, or run it again"))
    }
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, count, run, ending } = self;
        write!(f, "part-{index:05}-of-{count:05}-{run:016x}.{ending}")
    }
}
