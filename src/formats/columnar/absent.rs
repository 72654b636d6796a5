//! Stands in for Parquet and Arrow support in a build without it.

use std::io::Write;
use std::path::Path;

use super::ending::Ending;
use super::loader::Loader;
use super::parts::Part;
use super::{Graph, ReadContext, ReadOptions, TableReader, TypedRows};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Type};

pub(super) enum Dataset {}

impl Dataset {
    pub fn open(_: Vec<Part>, _: &Monitor) -> Result<Self> {
        Err(absent())
    }

    pub fn names(&self) -> &[String] {
        match *self {}
    }

    pub fn types_of(&self, _: &[usize]) -> Result<Vec<Result<Type>>> {
        match *self {}
    }

    pub fn stated_type(&self, _: usize) -> Result<Type> {
        match *self {}
    }

    pub fn read_table(&self, _: &Path, _: TableReader) -> Result<TypedRows> {
        match *self {}
    }

    #[cfg(feature = "cluster")]
    pub fn read_share(&self, _: &Path, _: TableReader) -> Result<Option<TypedRows>> {
        match *self {}
    }

    pub fn read_columns(&self, _: &[usize], _: Vec<Type>) -> Result<TypedRows> {
        match *self {}
    }

    pub fn read_vertices(&self, _: &Path, _: &ReadOptions, _: &mut Loader) -> Result<()> {
        match *self {}
    }

    pub fn read_edges(&self, _: &Path, _: ReadContext) -> Result<Loader> {
        match *self {}
    }
}

pub(super) fn write<A>(
    _: &mut (dyn Write + Send),
    _: Ending,
    _: (&[String], &[Type]),
    _: Option<&Graph>,
    _: impl Iterator<Item = Result<A>>,
    _: impl Fn(A) -> Batch,
) -> Result<()> {
    Err(absent())
}

fn absent() -> Error {
    Error::data("this graphq was built without Parquet and Arrow")
        .with_help("build it with the feature `parquet`")
}
