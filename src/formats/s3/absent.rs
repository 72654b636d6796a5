//! Stands in for S3 support in a build without it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::parts::Entry;
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

pub(super) enum Bucket {}

impl Bucket {
    pub fn connect(_: &str, _: &Monitor) -> Result<Self> {
        Err(Error::new(ErrorKind::Io, "this graphq was built without S3")
            .with_help("build it with the feature `s3`"))
    }

    pub fn address_of(&self, _: &Path) -> PathBuf {
        match *self {}
    }

    pub fn find(&self, _: &str) -> Result<Result<Entry>> {
        match *self {}
    }

    pub fn entries(&self, _: &Path) -> Result<Vec<Entry>> {
        match *self {}
    }

    pub fn download(&self, _: Entry) -> Result<File> {
        match *self {}
    }

    pub fn upload(&self, _: &Path, _: File) -> Result<()> {
        match *self {}
    }

    pub fn rename(&self, _: &Path, _: &Path) -> Result<()> {
        match *self {}
    }

    pub fn remove(&self, _: &Path) -> Result<()> {
        match *self {}
    }

    pub fn download_ranges(
        &self,
        _: &[(&Entry, Range<u64>)],
        _: impl Fn(usize) -> io::Result<File>,
    ) -> Result<()> {
        match *self {}
    }
}
