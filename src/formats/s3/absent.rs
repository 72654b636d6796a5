//! Stands in for S3 support in a build without it.

use std::fs::File;

use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

pub(super) fn download(_: &str, _: &str, _: &Monitor) -> Result<File> {
    Err(Error::new(ErrorKind::Io, "this graphq was built without S3")
        .with_help("build it with the feature `s3`"))
}
