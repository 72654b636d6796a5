//! A graph that the workers have read themselves, and of which the client has only a summary.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::Client;
use super::session::Session;
use crate::cluster::wire::{GraphSummary, Loaded, PartsReply, PartsRequest, PartsSource, malformed};
use crate::error::{Error, Result};
use crate::formats::{BoundGraph, Graph, GraphInfo, Provenance, ReadFiles, ReadOptions};
use crate::monitor::Monitor;
use crate::storage::graph::Properties;
use crate::storage::{Facts, Type, Value};

pub(crate) struct GraphInParts {
    client: Arc<Client>,
    source: PartsSource,
    summary: GraphSummary,
    properties: Properties,
    files: ReadFiles,
    monitor: Monitor,
    held: OnceLock<Graph>,
}

impl GraphInParts {
    /// Has the workers read a graph. `None` leaves that to the client.
    pub fn load(
        client: &Arc<Client>,
        path: &Path,
        options: &ReadOptions,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let Some((source, loaded)) = client.load(path, options, None, monitor)? else { return Ok(None) };
        let Loaded::Graph { summary, .. } = loaded else { return Err(malformed()) };
        Ok(Some(Self {
            client: client.clone(),
            source,
            properties: summary.reading.properties(),
            summary: *summary,
            files: ReadFiles::of([path].into_iter().chain(options.vertices.as_deref())),
            monitor: monitor.clone(),
            held: OnceLock::new(),
        }))
    }

    pub fn info(&self) -> GraphInfo {
        self.provenance().info((self.vertices(), self.id_type()), self.facts(), &self.properties)
    }

    /// Loads the graph again, unless the workers of this `session` have it.
    pub(super) fn restore(&self, session: &mut Session) -> Result<()> {
        if session.loaded_graph.as_ref().is_some_and(|(seed, _)| *seed == self.source.seed) {
            return Ok(());
        }
        match session.load_again(&self.source, None)? {
            Loaded::Graph { summary, .. } if *summary == self.summary => Ok(()),
            _ => Err(self.changed()),
        }
    }

    fn changed(&self) -> Error {
        Error::data("the graph has changed since it was first read")
            .in_file(&self.source.path)
            .with_help("run again")
    }
}

impl BoundGraph for GraphInParts {
    fn vertices(&self) -> usize {
        self.summary.vertices
    }

    fn id_type(&self) -> Type {
        self.summary.id_type.clone()
    }

    fn ids_are_within(&self, range: &RangeInclusive<i64>) -> bool {
        self.summary.extremes.iter().flatten().all(|id| id.as_i64().is_some_and(|id| range.contains(&id)))
    }

    fn has_vertices(&self, ids: &[Value]) -> Result<Vec<bool>> {
        let request = PartsRequest::Find(ids.into());
        let (reply, _) = self.client.in_session(&self.monitor, |session, _| {
            self.restore(session)?;
            session.ask_parts(&request)
        })?;
        match reply {
            PartsReply::Found(found) if found.len() == ids.len() => Ok(found),
            _ => Err(malformed()),
        }
    }

    fn facts(&self) -> &Facts {
        &self.summary.facts
    }

    fn holds_weights_as(&self, ty: &Type) -> Result<bool> {
        Ok(self.summary.weight_types.contains(ty))
    }

    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn provenance(&self) -> &Provenance {
        &self.summary.reading.provenance
    }

    fn had_repeats(&self) -> bool {
        self.summary.had_repeats
    }

    fn files(&self) -> &ReadFiles {
        &self.files
    }

    fn held(&self, reason: &str) -> Result<&Graph> {
        if let Some(graph) = self.held.get() {
            return Ok(graph);
        }
        self.monitor.note(format!("the client reads the graph too: {reason}"));
        let graph = Graph::read(&self.source.path, &self.source.options, &self.monitor.reporting_to(None))?;
        if graph.info() == self.info() { Ok(self.held.get_or_init(|| graph)) } else { Err(self.changed()) }
    }
}
