//! Stands in for Parquet and Arrow support in a build without it.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::columns::Wanted;
use super::ending::Ending;
use super::loader::Loader;
use super::parts::Part;
use super::{Graph, ReadOptions};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Column, Type, Workspace};

pub(super) enum Dataset {}

impl Dataset {
    pub fn open(_: Vec<Part>, _: &Monitor) -> Result<Self> {
        Err(absent())
    }

    pub fn names(&self) -> &[String] {
        match *self {}
    }

    pub fn type_of(&self, _: usize) -> Result<Type> {
        match *self {}
    }
}

pub(super) enum Reader {}

impl Reader {
    pub fn open(_: Vec<Part>, _: &Path, _: Wanted, _: &Monitor) -> Result<Self> {
        Err(absent())
    }

    pub fn of(dataset: Dataset, _: Vec<usize>, _: &Monitor) -> Result<Self> {
        match dataset {}
    }

    pub fn into_table(self, _: Option<&[Type]>) -> Result<(Vec<String>, Batch)> {
        match self {}
    }

    pub fn read_ids(&self, _: impl FnMut(Vec<Column>) -> Result<()>) -> Result<()> {
        match *self {}
    }
}

pub(super) fn read_edges(_: Vec<Part>, _: &Path, _: &ReadOptions, _: Arc<Workspace>) -> Result<Loader> {
    Err(absent())
}

pub(super) fn write<A>(
    _: &mut (dyn Write + Send),
    _: Ending,
    _: (&[String], &[Type]),
    _: Option<&Graph>,
    _: impl Iterator<Item = Result<A>>,
    _: impl Fn(&A) -> Batch,
) -> Result<()> {
    Err(absent())
}

fn absent() -> Error {
    Error::data("this graphq was built without Parquet and Arrow")
        .with_help("build it with the feature `parquet`")
}
