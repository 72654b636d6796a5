//! The workers read a graph or a table between them, each an equal run of its bytes.

mod checksum;
mod graph;
mod shuffle;
mod table;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::local_graph::LocalGraph;
use super::net::Mesh;
use super::owners::Owners;
use super::wire::{Loaded, PartsReply, PartsSource, TableTarget};
use crate::attempt::{Attempt, Decline, require, settle};
use crate::error::{ErrorKind, Result};
use crate::exec::{Environment, Relation};
use crate::formats::{Allowed, GraphShare, Listing};
use crate::message::Interface;
use crate::monitor::{Monitor, Observer};
use crate::parallel::lock;

const COLUMNS_DIFFER: &str = "its files differ in their columns";

/// Keeps notes, so that the user gets just one of those that every worker makes.
struct Notes(Mutex<Vec<String>>, Interface);

impl Observer for Notes {
    fn note(&self, message: &str) {
        lock(&self.0).push(message.into());
    }

    fn interface(&self) -> Interface {
        self.1
    }
}

/// What a worker holds from one request to the next.
pub(super) struct Holdings<'a> {
    pub graph: &'a mut Option<LocalGraph>,
    pub tables: &'a mut HashMap<Arc<str>, Relation>,
}

/// Reads a table for this `target`, or else a graph. All workers must call this, and they decline together.
pub(super) fn load(
    mesh: &Mesh,
    (source, target): (&PartsSource, Option<&TableTarget>),
    Holdings { graph, tables }: Holdings,
    allowed: &Allowed,
    environment: Environment,
) -> Attempt<PartsReply> {
    let own_notes = Arc::new(Notes(Mutex::default(), source.interface));
    let monitor = environment.monitor.reporting_to(Some(own_notes.clone()));
    let (loaded, listings) = if let Some(target) = target {
        let owners =
            Owners { vertices: graph.as_ref().map(|it| &*it.ranges), declared: &[], nodes: mesh.nodes };
        let table =
            table::read(mesh, (source, target), (allowed, owners), &Environment { monitor, ..environment })?;
        tables.insert(target.scan.clone(), table.rows.into());
        (Loaded::Table { merged: table.merged }, table.listings)
    } else {
        let (edges, vertices, listings) = list(mesh, source, allowed, &monitor)?;
        let place = (mesh.index, mesh.nodes);
        let share = GraphShare::read(&source.path, (edges, vertices), place, &source.options, &monitor);
        let share = unless_any_declines(mesh, settle(share)?)?;
        require(
            mesh.all_gather(share.reading.clone())?.iter().all(|it| *it == share.reading),
            COLUMNS_DIFFER,
        )?;
        let (own, summary) = graph::build(mesh, share, source.seed, &monitor)?;
        (
            Loaded::Graph { summary: summary.into(), ranges: (*graph.insert(own).ranges).clone().into() },
            listings,
        )
    };
    let mut seen = HashSet::new();
    let mut notes = mesh.all_gather(std::mem::take(&mut *lock(&own_notes.0)))?.concat();
    notes.retain(|note| seen.insert(note.clone()));
    Ok(PartsReply::Loaded { loaded, listings, notes })
}

/// The files of the input and of any vertex list, and their digests, if all the workers and the client see the same.
fn list(
    mesh: &Mesh,
    source: &PartsSource,
    allowed: &Allowed,
    monitor: &Monitor,
) -> Attempt<(Listing, Option<Listing>, Vec<u64>)> {
    let list = |path: &Path| Listing::new(path, Some(allowed), monitor).map_err(|error| error.in_file(path));
    let both = list(&source.path)
        .and_then(|files| Ok((files, source.options.vertices.as_deref().map(list).transpose()?)));
    let (files, vertices) = unless_any_declines(mesh, declining_io(mesh, both)?)?;
    let own = Vec::from_iter([&files].into_iter().chain(&vertices).map(Listing::digest));
    require(
        mesh.all_gather(own.clone())?.iter().all(|it| *it == own),
        "the workers do not all see the same files",
    )?;
    require(
        source.listings.iter().all(|it| *it == own),
        "the files have changed, or the workers see other ones",
    )?;
    require(files.splits(), "it is one file, and not Parquet")?;
    Ok((files, vertices, own))
}

/// What this worker cannot reach, the client may.
pub(super) fn declining_io<T>(mesh: &Mesh, outcome: Result<T>) -> Result<Result<T, Decline>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Io => {
            Ok(Err(Decline(format!("{}: {}", mesh.name, error.message()).into())))
        }
        outcome => outcome.map(Ok),
    }
}

pub(super) fn unless_any_declines<T>(mesh: &Mesh, own: Result<T, Decline>) -> Attempt<T> {
    let first = mesh.all_gather(own.as_ref().err().cloned())?.into_iter().flatten().next();
    Ok(first.map_or(own, Err)?)
}
