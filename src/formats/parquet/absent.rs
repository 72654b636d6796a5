//! Stands in for Parquet support in a build without it.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::columns::Wanted;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Column, Type};

pub(super) enum Reader {}

impl Reader {
    pub fn open(_: File, _: &Path, _: Wanted, _: &Monitor) -> Result<Self> {
        Err(absent())
    }

    pub fn open_at(_: File, _: &[usize], _: &Monitor) -> Result<Self> {
        Err(absent())
    }

    pub fn names(&self) -> &[String] {
        match *self {}
    }

    pub fn types(&self) -> &[Type] {
        match *self {}
    }

    pub fn is_undirected(&self) -> bool {
        match *self {}
    }

    pub fn rows(&self) -> usize {
        match *self {}
    }

    pub fn read<B>(
        &self,
        _: impl Fn(Vec<Column>) -> Result<B>,
        _: impl FnMut(B) -> Result<()>,
    ) -> Result<()> {
        match *self {}
    }
}

pub(super) fn columns(_: File) -> Result<Vec<(String, Option<Type>)>> {
    Err(absent())
}

pub(super) fn write<A>(
    _: &mut (dyn Write + Send),
    _: (&[String], &[Type]),
    _: bool,
    _: impl Iterator<Item = Result<A>>,
    _: impl Fn(&A) -> Batch,
) -> Result<()> {
    Err(absent())
}

fn absent() -> Error {
    Error::data("this graphq was built without Parquet").with_help("build it with the feature `parquet`")
}
