//! Asking the workers about parts, and having them write a table.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Client;
use super::session::Session;
use crate::attempt::{Attempt, Decline};
use crate::cluster::wire::{PartsReply, PartsRequest, Reply, Request, encode, malformed};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{Fate, Folder, Location, PartsOutput, Transaction};
use crate::monitor::Monitor;
use crate::parallel::lock;

impl Session {
    /// The reply of workers that are not allowed one of these `locations`.
    pub fn refusal(&self, locations: &[PathBuf]) -> Result<Option<PartsReply>> {
        for location in locations {
            if let Err(refusal) = self.allow(location)? {
                let reason = format!("{} (see `graphq worker --allow`)", refusal.message());
                return Ok(Some(PartsReply::Declined(Decline(reason.into()))));
            }
        }
        Ok(None)
    }

    fn ask_about(&self, output: &PartsOutput, request: &PartsRequest) -> Result<Result<PartsReply>> {
        let refusal = self.refusal(std::slice::from_ref(&output.location))?;
        refusal.map_or_else(|| self.ask_parts(request), |refusal| Ok(Ok(refusal)))
    }

    /// The workers' one answer. The inner error leaves the session sound.
    pub fn ask_parts(&self, request: &PartsRequest) -> Result<Result<PartsReply>> {
        let request = encode(&Request::Parts(request.clone()))?;
        match self.ask(|_| Ok(request.clone()))?.into_iter().next() {
            Some(Reply::Parts(reply)) => Ok(Ok(reply)),
            Some(Reply::Failed(error)) => Ok(Err(error)),
            _ => Err(malformed()),
        }
    }
}

impl Client {
    /// The output that the workers will stage in the next query, and the `transaction` will finish.
    pub fn prepare_output(
        self: &Arc<Self>,
        folder: &Path,
        transaction: &mut Transaction,
        monitor: &Monitor,
    ) -> Attempt<PartsOutput> {
        let output = PartsOutput::new(&Location::portable(folder)?.join(""))?;
        if let PartsReply::Declined(reason) =
            self.ask_about(&output, PartsRequest::Probe(output.clone()), monitor)?
        {
            return Err(reason.into());
        }
        let (client, staged, monitor) = (self.clone(), output.clone(), monitor.clone());
        transaction.expect_parts(folder, move |fate| match fate {
            Fate::Discard => client.discard(&staged),
            Fate::Publish => {
                match client.ask_about(&staged, PartsRequest::Finish(staged.clone(), fate), &monitor)? {
                    PartsReply::Declined(reason) => Err(Error::new(ErrorKind::Io, reason.to_string())),
                    _ => Ok(()),
                }
            }
        });
        Ok(output)
    }

    fn ask_about(
        &self,
        output: &PartsOutput,
        request: PartsRequest,
        monitor: &Monitor,
    ) -> Result<PartsReply> {
        Ok(self.in_session(monitor, |session, _| session.ask_about(output, &request))?.0)
    }

    /// After a failure, no new session is worth waiting for. The next job in that folder removes what is left.
    fn discard(&self, output: &PartsOutput) -> Result<()> {
        let (mut kept, request) = (lock(&self.session), PartsRequest::Finish(output.clone(), Fate::Discard));
        let ask = |session: &Session| session.check().and_then(|()| session.ask_about(output, &request));
        kept.take_if(|session| ask(session).is_err());
        if kept.is_none() && output.location.exists() {
            output.discard(&Folder::anywhere(&output.location, &Monitor::default())?)?;
        }
        Ok(())
    }
}
