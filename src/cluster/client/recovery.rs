//! Keeps a query's latest checkpoint, and decides whether to try again after a loss.

use std::path::PathBuf;
use std::time::Duration;

use hashbrown::HashSet;

use super::session::Session;
use crate::cluster::net::random_id;
use crate::cluster::wire::{
    Checkpointing, FileId, JobFolder, Manifest, Reply, Request, Verdict, encode, malformed,
};
use crate::error::{Error, ErrorKind, Result, counted};
use crate::exec::Recovery;
use crate::formats::{Allowed, Location};
use crate::monitor::{Monitor, UNKNOWN_TOTAL};
use crate::plan::{Op, Plan};

/// With no checkpoint between them. The job itself may be what kills its workers.
const MOST_LOSSES_IN_A_ROW: u32 = 3;
const TASK: &str = "checkpoint";

/// Where loops checkpoint, and how often.
#[derive(Clone)]
pub(crate) struct CheckpointPolicy {
    pub location: PathBuf,
    pub interval: Duration,
}

/// One query, through all the attempts at it.
pub(super) struct Job<'a> {
    folder: JobFolder,
    interval: Duration,
    monitor: &'a Monitor,
    latest: Option<Manifest>,
    /// Those that workers have reported, and not yet been told to remove.
    files: HashSet<FileId>,
    /// Whether a worker may have made the folder. A plan with no loop has nothing to save.
    has_folder: bool,
    losses_in_a_row: u32,
    pub stats: Recovery,
}

impl<'a> Job<'a> {
    pub fn new(policy: &CheckpointPolicy, monitor: &'a Monitor) -> Result<Self> {
        Ok(Self {
            folder: JobFolder { location: Location::portable(&policy.location)?, job: random_id()? },
            interval: policy.interval,
            monitor,
            latest: None,
            files: HashSet::new(),
            has_folder: false,
            losses_in_a_row: 0,
            stats: Recovery::default(),
        })
    }

    /// Prepares the workers for the next attempt at the plan of these `nodes`.
    pub fn begin(&mut self, session: &Session, nodes: &[Plan]) -> Result<()> {
        session.allow(&self.folder.location)??;
        self.has_folder = nodes.iter().any(|plan| matches!(plan.op, Op::Loop { .. }));
        let (attempt, nodes) = (self.stats.losses, counted(session.nodes(), "node"));
        match (attempt, &self.latest) {
            (0, _) => {}
            (_, None) => self.monitor.note(format!("starting again on {nodes}, as there is no checkpoint")),
            _ => self.monitor.note(format!("resuming on {nodes} from checkpoint {}", self.stats.checkpoints)),
        }
        if !self.has_folder {
            return Ok(());
        }
        let (folder, interval, latest) = (self.folder.clone(), self.interval, self.latest.clone());
        let request = encode(&Request::Checkpoint(Checkpointing { folder, attempt, interval, latest }))?;
        (0..session.nodes()).try_for_each(|node| session.send(node, &request))
    }

    /// Takes every worker's part of a checkpoint, and gives their next replies. Old files go only now that
    /// the new manifest is here. If a part is missing, the last checkpoint stands and the query goes on.
    pub fn commit(&mut self, session: &Session, replies: Vec<Reply>) -> Result<Vec<Reply>> {
        let part = |reply| if let Reply::Saved(part) = reply { Ok(part) } else { Err(malformed()) };
        let parts = replies.into_iter().map(part).collect::<Result<Vec<_>>>()?;
        for &(file, bytes) in parts.iter().flat_map(|part| &part.written) {
            self.files.insert(file);
            self.stats.checkpoint_bytes += bytes;
        }
        let manifests = parts.into_iter().map(|part| part.manifest).collect::<Result<Vec<_>>>();
        let is_committed = manifests.is_ok();
        match manifests {
            Ok(manifests) => {
                (self.latest, self.losses_in_a_row) = (Some(merge(manifests)?), 0);
                self.stats.checkpoints += 1;
                self.monitor.progress(TASK, self.stats.checkpoints, UNKNOWN_TOTAL);
            }
            Err(error) => self.monitor.note(format!("a checkpoint could not be saved: {error}")),
        }
        let pieces = self.latest.iter().flat_map(|manifest| manifest.rows.iter().flatten());
        let needed: HashSet<FileId> = pieces.map(|piece| piece.file).collect();
        let obsolete = Vec::from_iter(self.files.extract_if(|file| !needed.contains(file)));
        session.ask(|node| {
            let own = obsolete.iter().copied().filter(|file| file.worker % session.nodes() == node);
            encode(&Verdict { is_committed, obsolete: own.collect() })
        })
    }

    /// Fails with `error`, which ended an attempt, unless there should be another.
    pub fn survive(&mut self, error: Error) -> Result<()> {
        if error.kind() != ErrorKind::Cluster {
            return Err(error);
        } else if self.losses_in_a_row == MOST_LOSSES_IN_A_ROW {
            let attempts = MOST_LOSSES_IN_A_ROW + 1;
            return Err(error.in_context(format_args!("{attempts} attempts in a row have failed")));
        }
        self.losses_in_a_row += 1;
        self.stats.losses += 1;
        self.monitor.note(error.message());
        Ok(())
    }

    /// Has the workers remove the checkpoints, or removes them from here if they cannot. Gives back the
    /// session if it is still sound.
    pub fn end(&self, session: Option<Session>) -> Option<Session> {
        self.monitor.progress(TASK, self.stats.checkpoints, self.stats.checkpoints);
        if !self.has_folder {
            return session;
        }
        let discard = |session: Session| {
            session.send(0, &encode(&Request::Discard(self.folder.clone()))?)?;
            Result::<_>::Ok((session.replies(1)?, session))
        };
        let (replies, session) = session.and_then(|session| discard(session).ok()).unzip();
        if !matches!(replies.as_deref(), Some([Reply::Ready]))
            && let Err(error) = self.discard_here()
        {
            self.monitor.note(format!("the checkpoints could not be removed: {error}"));
        }
        session
    }

    fn discard_here(&self) -> Result<()> {
        let (mut allowed, path) = (Allowed::default(), self.folder.path());
        allowed.takes_grants = true;
        allowed.request(&path)?;
        // The caller's monitor may have been cancelled.
        allowed.folder(&path, &Monitor::default())?.remove_all()
    }
}

/// The workers' rows stay in their order.
fn merge(parts: Vec<Manifest>) -> Result<Manifest> {
    let mut parts = parts.into_iter();
    let mut whole = parts.next().ok_or_else(malformed)?;
    for part in parts {
        if part.entries != whole.entries || part.rows.len() != whole.rows.len() {
            return Err(malformed());
        }
        whole.rows.iter_mut().zip(part.rows).for_each(|(all, own)| all.extend(own));
    }
    Ok(whole)
}
