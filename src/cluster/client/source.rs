//! Inputs that the workers read themselves, and read again in each new session.

use std::path::{Path, PathBuf};

use super::Client;
use super::session::Session;
use crate::cluster::Cluster;
use crate::cluster::net::random_id;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::{Loaded, PartsReply, PartsRequest, PartsSource, TableTarget, malformed};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{Listing, Location, ReadOptions};
use crate::monitor::Monitor;

const TASK: &str = "loading on the workers";

/// A table that the workers hold for the next query.
pub(crate) struct TableInParts {
    source: PartsSource,
    target: TableTarget,
}

impl TableInParts {
    /// Has the workers read a table, and tells how many of its rows they merged. `None` leaves it to the client.
    pub fn load(
        client: &Client,
        (path, options): (&Path, &ReadOptions),
        target: TableTarget,
        monitor: &Monitor,
    ) -> Result<Option<(Self, usize)>> {
        let options = ReadOptions { vertices: None, ..options.clone() };
        match client.load(path, &options, Some(&target), monitor)? {
            Some((source, Loaded::Table { merged })) => Ok(Some((Self { source, target }, merged))),
            Some(_) => Err(malformed()),
            None => Ok(None),
        }
    }

    pub(super) fn restore(&self, session: &mut Session) -> Result<()> {
        if !session.loaded_tables.contains(&self.source.seed) {
            session.load_again(&self.source, Some(&self.target))?;
        }
        Ok(())
    }
}

impl Client {
    /// Has the workers read a table for this `target`, or else a graph. `None` leaves that to the client, with a note
    /// unless it is plain why.
    pub(super) fn load(
        &self,
        path: &Path,
        options: &ReadOptions,
        target: Option<&TableTarget>,
        monitor: &Monitor,
    ) -> Result<Option<(PartsSource, Loaded)>> {
        let Some(source) = self.source_of(path, options, monitor) else { return Ok(None) };
        match self.in_session(monitor, |session, _| session.load(&source, target))?.0 {
            PartsReply::Loaded { loaded, listings, notes } => {
                notes.into_iter().for_each(|note| monitor.note(note));
                Ok(Some((PartsSource { listings: Some(listings), ..source }, loaded)))
            }
            PartsReply::Declined(reason) => {
                monitor.note(format!("the client reads {}: {reason}", path.display()));
                Ok(None)
            }
            _ => Err(malformed()),
        }
    }

    /// `None` for an input that is plainly for the client, or whose fault its own reading will word.
    fn source_of(&self, path: &Path, options: &ReadOptions, monitor: &Monitor) -> Option<PartsSource> {
        if Listing::is_sequential(path) || options.vertices.as_deref().is_some_and(|list| list == "-") {
            return None;
        }
        let (path, vertices) =
            (Location::portable(path).ok()?, options.vertices.as_deref().map(Location::portable));
        let options = ReadOptions { vertices: vertices.transpose().ok()?, ..options.clone() };
        let inputs = Vec::from_iter([&path].into_iter().chain(&options.vertices));
        // Remote workers may have credentials and folders that the client lacks.
        let is_seen = |input: &&PathBuf| Listing::location_of(input).is_ok_and(|location| location.exists());
        let is_listed = matches!(self.cluster, Cluster::Local { .. }) || inputs.iter().all(is_seen);
        let list = |input: &&PathBuf| Listing::new(input, None, &monitor.reporting_to(None));
        let seen = is_listed.then(|| inputs.iter().map(list).collect::<Result<Vec<_>>>()).transpose().ok()?;
        if seen.as_ref().is_some_and(|seen| !seen[0].splits()) {
            return None;
        }
        let listings = seen.map(|seen| seen.iter().map(Listing::digest).collect());
        Some(PartsSource {
            path,
            options,
            listings,
            seed: random_id().ok()? as u64,
            interface: monitor.interface(),
        })
    }
}

impl Session {
    fn load(&mut self, source: &PartsSource, target: Option<&TableTarget>) -> Result<Result<PartsReply>> {
        let inputs = [&source.path].into_iter().chain(&source.options.vertices);
        let locations = inputs.map(|input| Listing::location_of(input)).collect::<Result<Vec<_>>>()?;
        if let Some(refusal) = self.refusal(&locations)? {
            return Ok(Ok(refusal));
        } else if target.is_none() {
            (self.graph, self.loaded_graph) = (None, None);
        }
        self.monitor.progress(TASK, 0, 1);
        let reply = self.ask_parts(&PartsRequest::Load(source.clone().into(), target.cloned()));
        self.monitor.progress(TASK, 1, 1);
        match &reply {
            Ok(Ok(PartsReply::Loaded { loaded: Loaded::Graph { ranges, .. }, .. })) => {
                ranges.check(self.nodes())?;
                self.loaded_graph = Some((source.seed, Ranges::clone(ranges)));
            }
            Ok(Ok(PartsReply::Loaded { .. })) => self.loaded_tables.push(source.seed),
            _ => (),
        }
        reply
    }

    /// Fails if the files are no longer those that were first read.
    pub(super) fn load_again(
        &mut self,
        source: &PartsSource,
        target: Option<&TableTarget>,
    ) -> Result<Loaded> {
        match self.load(source, target)?? {
            PartsReply::Loaded { loaded, .. } => Ok(loaded),
            PartsReply::Declined(reason) => {
                let message = format!("the workers cannot read this again: {reason}");
                Err(Error::new(ErrorKind::Io, message).in_file(&source.path))
            }
            _ => Err(malformed()),
        }
    }
}
