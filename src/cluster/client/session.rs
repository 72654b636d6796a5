//! The client's links to its workers.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use super::graph::SentGraph;
use super::processes::Processes;
use crate::cluster::net::{self, ClusterKey, Connection, random_id};
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::{Hello, Reply, Request, Settings, WorkerId, decode, encode};
use crate::cluster::{Cluster, failure, node_name};
use crate::error::{Error, Result};
use crate::formats::Location;
use crate::monitor::Monitor;
use crate::parallel::{self, lock};

const POLL: Duration = Duration::from_millis(50);
/// Every two workers have a link, and each link has its threads.
const MOST_NODES: usize = 256;

/// How long a lost worker has to come back at its address, as one that a supervisor restarts does.
const RESTART_GRACE: Duration = Duration::from_secs(2);

/// Which of a cluster's workers must answer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quorum {
    All,
    Any,
}

/// Dropping it without a [`Request::Leave`] frees all that the workers hold for this client.
pub(super) struct Session {
    workers: Vec<Connection>,
    replies: Mutex<Receiver<(usize, Result<Reply>)>>,
    pub monitor: Monitor,
    /// The workers outlive the session.
    pub is_remote: bool,
    pub graph: Option<SentGraph>,
    /// Instead, the seed and the ranges of a graph that the workers have read themselves.
    pub loaded_graph: Option<(u64, Ranges)>,
    /// The seeds of the tables that they have read for the next query.
    pub loaded_tables: Vec<u64>,
    _processes: Processes,
}

impl Session {
    pub fn open(cluster: &Cluster, quorum: Quorum, settings: &Settings, monitor: &Monitor) -> Result<Self> {
        if !(1..=MOST_NODES).contains(&cluster.nodes()) {
            return Err(failure(format!(
                "a cluster has from 1 to {MOST_NODES} nodes, not {}",
                cluster.nodes()
            )));
        }
        let (processes, addresses, key) = match cluster {
            Cluster::Local { nodes, command } => Processes::start(command, nodes.get())?,
            Cluster::Remote { addresses, key } => (Processes::default(), addresses.clone(), key.clone()),
        };
        let (addresses, workers) = assemble(addresses, &key, quorum, monitor)?;
        let (deliver, replies) = channel();
        for (index, connection) in workers.iter().enumerate() {
            let (mut link, deliver) = (connection.link(), deliver.clone());
            std::thread::Builder::new().name("replies".into()).spawn(move || {
                while link.receive().is_ok_and(|reply| deliver.send((index, decode(&reply))).is_ok()) {}
            })?;
        }
        let opened = Self {
            workers,
            replies: replies.into(),
            monitor: monitor.clone(),
            is_remote: matches!(cluster, Cluster::Remote { .. }),
            graph: None,
            loaded_graph: None,
            loaded_tables: Vec::new(),
            _processes: processes,
        };
        let session = random_id()?;
        opened.ask(|index| {
            let (addresses, settings) = (addresses.clone(), settings.clone());
            encode(&Hello::Client { id: WorkerId { session, index }, addresses, settings })
        })?;
        opened.ask(|_| encode(&Request::Connect))?;
        Ok(opened)
    }

    pub fn nodes(&self) -> usize {
        self.workers.len()
    }

    /// The name by which the workers know a location. The inner error says that one may not use it.
    pub fn allow(&self, location: &Path) -> Result<Result<PathBuf>> {
        let location = Location::portable(location)?;
        let mut replies = self.ask(|_| encode(&Request::Allow(location.clone())))?.into_iter();
        let refusal =
            replies.find_map(|reply| if let Reply::Failed(error) = reply { Some(error) } else { None });
        Ok(refusal.map_or(Ok(location), Err))
    }

    /// Fails if a worker is lost, or the caller has cancelled.
    pub fn check(&self) -> Result<()> {
        Connection::first_fault(&self.workers).map_or_else(|| self.monitor.check(), Err)
    }

    pub fn send(&self, node: usize, message: &[u8]) -> Result<()> {
        let sent = self.workers[node].link().send(message);
        self.check().and(sent.map_err(Error::from))
    }

    /// Sends each worker its message, and gives their replies.
    pub fn ask(&self, message: impl Fn(usize) -> Result<Vec<u8>> + Sync) -> Result<Vec<Reply>> {
        parallel::try_map(0..self.nodes(), |node| self.send(node, &message(node)?))?;
        self.replies(self.nodes())
    }

    /// One from each of `count` workers, in their order.
    pub fn replies(&self, count: usize) -> Result<Vec<Reply>> {
        let inbox = lock(&self.replies);
        let mut replies = Vec::new();
        while replies.len() < count {
            match inbox.recv_timeout(POLL) {
                Ok((_, Ok(Reply::Broken(error)) | Err(error))) => return Err(error),
                Ok((node, Ok(Reply::Note(note)))) => {
                    self.monitor.note(format!("{}: {note}", self.workers[node].name))
                }
                Ok((node, Ok(reply))) => replies.push((node, reply)),
                Err(_) => self.check()?,
            }
        }
        replies.sort_by_key(|(node, _)| *node);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }
}

/// The workers that answer, and their addresses.
fn assemble(
    addresses: Vec<String>,
    key: &ClusterKey,
    quorum: Quorum,
    monitor: &Monitor,
) -> Result<(Vec<String>, Vec<Connection>)> {
    let patience = if quorum == Quorum::Any { RESTART_GRACE } else { Duration::ZERO };
    let calls = connect_all(&addresses, key, Instant::now() + patience, monitor)?;
    monitor.check()?;
    let is_enough = quorum == Quorum::Any && calls.iter().any(Result::is_ok);
    let mut present = Vec::new();
    for (address, call) in addresses.into_iter().zip(calls) {
        match call {
            Ok(mut connection) => {
                // The workers number one another by their places in this session.
                connection.name = node_name(present.len(), &address);
                present.push((address, connection));
            }
            Err(error) if is_enough => monitor.note(format!("{}; going on without it", error.message())),
            Err(error) => return Err(error),
        }
    }
    Ok(present.into_iter().unzip())
}

/// Calls each worker until it answers or the `deadline` has passed. All at once, so that several silent
/// workers cost one timeout.
fn connect_all(
    addresses: &[String],
    key: &ClusterKey,
    deadline: Instant,
    monitor: &Monitor,
) -> Result<Vec<Result<Connection>>> {
    let connect = |index: usize| loop {
        match net::connect(&addresses[index], &node_name(index, &addresses[index]), key) {
            Err(_) if Instant::now() < deadline && monitor.check().is_ok() => std::thread::sleep(4 * POLL),
            outcome => break outcome,
        }
    };
    std::thread::scope(|scope| {
        let call = |index| std::thread::Builder::new().spawn_scoped(scope, move || connect(index));
        let calls = (0..addresses.len()).map(call).collect::<Result<Vec<_>, _>>()?;
        calls.into_iter().map(|call| call.join().map_err(|_| Error::internal("a handshake failed"))).collect()
    })
}
