//! One worker's share of an input, which it reads as one process reads all of it.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cast::without_nan;
use super::columnar::Dataset;
use super::graph::Provenance;
use super::load::{Loaded, read_source};
use super::loader::{Loader, refuse_share};
use super::parts::{Listing, Part};
use super::source::Source;
use super::{Ending, ReadContext, ReadOptions, TableReader};
use crate::attempt::{Attempt, decline};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::graph::{Duplicates, EdgeList, Properties};
use crate::storage::{Batch, Column, Workspace};

pub(crate) struct GraphShare {
    pub edges: EdgeList,
    /// Its share of the vertex list, if there is one.
    pub listed: Option<Column>,
    pub reading: Reading,
    pub duplicates: Duplicates,
    /// A fresh one, for building the worker's rows.
    pub workspace: Arc<Workspace>,
}

/// What a reader has made of an input, apart from its rows. Shares are of one graph only if they agree on it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub provenance: Provenance,
    /// The names of the columns, if the files state them.
    columns: Vec<String>,
    weight_name: Option<Arc<str>>,
    skipped: [Arc<[String]>; 2],
}

impl Reading {
    pub fn properties(&self) -> Properties {
        Properties {
            weight_name: self.weight_name.clone(),
            skipped: self.skipped.clone(),
            ..Properties::default()
        }
    }
}

impl GraphShare {
    /// Reads share `index` of `count`, of the edges at `name` and of any list of vertices. It declines an input
    /// that only one process can read.
    pub fn read(
        name: &Path,
        (edges, vertices): (Listing, Option<Listing>),
        (index, count): (usize, usize),
        options: &ReadOptions,
        monitor: &Monitor,
    ) -> Attempt<Self> {
        let workspace = ReadContext::run(options, monitor, |context| Ok(context.workspace.clone()))?;
        let read = |context: ReadContext| {
            let list_name = options.vertices.as_deref().unwrap_or(name);
            let options = &ReadOptions { vertices: None, ..options.clone() };
            let context = ReadContext { options, is_share: true, ..context };
            if options.bipartite {
                return Err(refuse_share("its vertices have the property `bipartite`"));
            }
            let mut list = Loader::new(context, false, false)?;
            let is_listed = vertices.is_some();
            if let Some(parts) = vertices.map(|listing| listing.share(index, count)).transpose()? {
                let is_taken = parts[0].portion.has_middle();
                match source_of(parts, monitor)? {
                    Source::Text(text) if text.chain.is_none() && !is_taken => (),
                    source => {
                        list.read_vertices(source, list_name, options).map_err(|it| it.in_file(list_name))?
                    }
                }
            }
            let source = source_of(edges.share(index, count)?, monitor)?;
            let Loaded::Unsorted(loader) = read_source(source, name, context)? else {
                return Err(refuse_share("a .csr file is not read in parts"));
            };
            let Loader { builder, provenance, edge_fields, column_names, duplicates, .. } = *loader;
            let reading = Reading {
                columns: column_names,
                weight_name: edge_fields.weight_name.filter(|_| provenance.weighted),
                skipped: [edge_fields.others.skipped.into(), Arc::default()],
                provenance,
            };
            let listed = is_listed.then(|| list.builder.into_list()).transpose()?.map(|list| list.ids);
            Ok(Self { edges: builder.into_list()?, listed, reading, duplicates, workspace })
        };
        match ReadContext::run(options, monitor, read) {
            Err(error) if error.refuses_share() => decline(error.message().to_owned()),
            outcome => Ok(outcome.map_err(|error: Error| error.in_file(name))?),
        }
    }
}

pub(crate) struct TableShare {
    pub rows: Batch,
    /// The names of all the files' columns. Shares are of one table only if they agree on these.
    pub columns: Vec<String>,
}

impl TableShare {
    /// The same as [`GraphShare::read`], for a `reader` that has types.
    pub fn read(
        name: &Path,
        files: Listing,
        (index, count): (usize, usize),
        reader: TableReader,
        monitor: &Monitor,
    ) -> Attempt<Self> {
        let in_file = |error: Error| error.in_file(name);
        let Source::Columnar(parts) = source_of(files.share(index, count)?, monitor).map_err(in_file)? else {
            return decline("a table's parts must be Parquet or Arrow");
        };
        let dataset = Dataset::open(parts, monitor).map_err(in_file)?;
        let Some(table) = dataset.read_share(name, reader).map_err(in_file)? else {
            return decline("a column is converted to its type only as a whole");
        };
        // The error would count the rows from the start of this share.
        let table = table.map(|_, column| without_nan(column)).or_else(|_| decline("it has NaN"))?;
        Ok(Self { rows: table.rows, columns: dataset.names().into() })
    }
}

/// To tell Parquet by its first bytes, every worker would fetch all of the first file.
fn source_of(parts: Vec<Part>, monitor: &Monitor) -> Result<Source> {
    if Ending::of(&parts[0].name) == Ending::Parquet {
        return Ok(Source::Columnar(parts));
    }
    match Source::of_part(&parts[0], monitor)? {
        Source::Columnar(_) => Ok(Source::Columnar(parts)),
        _ => Source::of_parts(parts, monitor),
    }
}
