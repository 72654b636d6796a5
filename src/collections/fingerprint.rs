//! A hash of all that a query's value depends on.
//!
//! Another build of graphq may hash differently, which only has a checkpoint computed again.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::hash::{BuildHasher, Hash, Hasher};
use std::path::Path;
use std::time::SystemTime;

use foldhash::quality::FixedState;
use hashbrown::HashMap;

use super::source::Source;
use super::term::{Kind, Term};
use crate::error::{Error, Result};
use crate::formats::{BoundGraph, Location, Named};
use crate::storage::{Column, Graph};

/// Fails if the value depends on something that cannot be hashed, unless a version stands for that.
pub(super) fn fingerprint(query: &Term, has_version: bool, graph: Option<&dyn BoundGraph>) -> Result<u64> {
    let (mut terms, mut pending) = (BTreeMap::new(), vec![query]);
    while let Some(term) = pending.pop() {
        if terms.insert(term.serial, term).is_none() {
            pending.extend(&term.inputs);
        }
    }
    let places: HashMap<u64, usize> = terms.keys().copied().zip(0..).collect();
    let mut hash = Fingerprint { state: FixedState::default().build_hasher(), unwatched: None };
    for term in terms.values() {
        hash.add(term.inputs.iter().map(|input| places[&input.serial]).collect::<Vec<_>>());
        hash.add_kind(&term.kind);
    }
    let reads_the_graph = terms
        .values()
        .any(|term| matches!(term.kind, Kind::Vertices(_) | Kind::Edges { .. } | Kind::Properties { .. }));
    if let Some(graph) = graph.filter(|_| reads_the_graph) {
        let graph = graph.held("a checkpoint depends on it")?.matrix();
        hash.add_graph(graph)?;
        terms.values().try_for_each(|term| hash.add_properties(&term.kind, graph))?;
    }
    match hash.unwatched.filter(|_| !has_version) {
        None => Ok(hash.state.finish()),
        Some(what) => Err(Error::program(format!("a checkpoint cannot tell when {what} changes"))
            .with_help("give the checkpoint a `version`, and change that whenever it does")),
    }
}

fn written(file: &Metadata) -> (u64, Option<SystemTime>) {
    (file.len(), file.modified().ok())
}

/// `cp -p` and `tar` set the time of writing back, but cannot set this one.
#[cfg(unix)]
fn status_changed(file: &Metadata) -> impl Hash + use<> {
    use std::os::unix::fs::MetadataExt;
    (file.ctime(), file.ctime_nsec())
}

#[cfg(not(unix))]
fn status_changed(file: &Metadata) -> impl Hash + use<> {
    file.created().ok()
}

struct Fingerprint<H> {
    state: H,
    unwatched: Option<&'static str>,
}

impl<H: Hasher> Fingerprint<H> {
    fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.state);
    }

    fn add_kind(&mut self, kind: &Kind) {
        self.add(std::mem::discriminant(kind));
        match kind {
            // Unlike its hash, a value's spelling tells the two zeros apart.
            Kind::Constant(value) => self.add(format!("{value:?}")),
            Kind::Call(function, ty) => self.add((function, ty)),
            Kind::Logical(name, ty) => self.add((name, ty)),
            Kind::Field(index) => self.add(index),
            Kind::Sort { descending } => self.add(descending),
            Kind::Edges { weighted, .. } => self.add(weighted),
            Kind::Properties { of_edges, names, item, .. } => self.add((of_edges, names, item.fields())),
            Kind::Checkpoint(checkpoint, item) => self.add((&checkpoint.version, item.fields())),
            Kind::Apply { code, captures, .. } => {
                self.add(code);
                // Cargo links an unchanged program anew, so its status is not looked at.
                let program = std::env::current_exe().unwrap_or_default();
                self.add((program.metadata().ok().map(|found| written(&found)), program));
                self.unwatched = captures.then_some("what a plain closure captures").or(self.unwatched);
            }
            Kind::Source(source, item) => {
                self.add(item.table_columns());
                match &**source {
                    Source::Tables(tables, ..) => {
                        tables
                            .iter()
                            .flat_map(|table| &table.columns)
                            .for_each(|column| self.add_column(column));
                    }
                    Source::File(path, options) => {
                        self.add(format!("{options:?}"));
                        self.add_file(path);
                    }
                    Source::Lines(path) | Source::Saved(path) => self.add_file(path),
                    Source::Unfit(error) => self.add(error.message()),
                }
            }
            _ => {}
        }
    }

    fn add_file(&mut self, path: &Path) {
        let files = Location::resolve(path);
        if path.to_string_lossy().contains("://")
            || !files.iter().all(|file| file.is_file())
            || files.is_empty() && path.exists()
        {
            self.unwatched = Some("a remote file or a pipe");
        }
        self.add(std::path::absolute(path).ok());
        for file in files {
            self.add((file.metadata().ok().map(|found| (written(&found), status_changed(&found))), file));
        }
    }

    fn add_column(&mut self, column: &Column) {
        match column {
            Column::Bool(items) => self.add(bytemuck::cast_slice::<_, u8>(items)),
            Column::Int(items) => self.add(&items[..]),
            Column::Long(items) => self.add(&items[..]),
            Column::Float(items) => self.add(bytemuck::cast_slice::<_, u8>(items)),
            Column::Double(items) => self.add(bytemuck::cast_slice::<_, u8>(items)),
            Column::String(items) | Column::Bytes(items) => items.iter().for_each(|item| self.add(item)),
            Column::List(lists, items) => lists.ranges().for_each(|list| self.add_column(&items.slice(list))),
            Column::Dictionary(_) => self.add_column(&column.decoded()),
        }
    }

    fn add_properties(&mut self, kind: &Kind, graph: &Graph) -> Result<()> {
        let Kind::Properties { of_edges, names, .. } = kind else { return Ok(()) };
        for name in names {
            if let Some(Named::Property(property)) = graph.properties.find(*of_edges, name) {
                self.add(property.ty.to_string());
                self.add_column(property.values.get()?);
            }
        }
        if let Some(table) = graph.properties.edges.as_ref().filter(|_| *of_edges) {
            self.add((&table.rows.get()?.neighbors[..], table.is_merged));
            table
                .weight
                .iter()
                .try_for_each(|&at| table.columns[at].values.get().map(|it| self.add_column(it)))?;
        }
        Ok(())
    }

    fn add_graph(&mut self, graph: &Graph) -> Result<()> {
        let (csr, weights) = (graph.outgoing.csr.get()?, graph.outgoing.weights.get()?);
        self.add_column(graph.ids.ids());
        csr.rows.ranges().for_each(|row| self.add(row.len()));
        self.add((&csr.neighbors[..], weights.kind() as u8, weights.bytes(), format!("{:?}", graph.facts)));
        self.add((graph.repeats.is_none(), bytemuck::cast_slice::<_, u8>(graph.repeats.runs()?)));
        Ok(())
    }
}
