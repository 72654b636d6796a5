//! A worker's port: it starts a session for each client, and connects that session's workers.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hashbrown::HashMap;

use super::graph_cache::GraphCache;
use super::net::{self, ClusterKey, Connection, Mesh};
use super::node::{self, Control, Host};
use super::wire::{Hello, Reply, Request, Settings, WorkerId, decode, encode, malformed};
use super::{failure, node_name};
use crate::error::Result;
use crate::formats::Allowed;
use crate::monitor::Monitor;
use crate::parallel::lock;

/// Callers that have not proved the key hold at most this many threads, each until its read times out.
const MOST_HANDSHAKES: usize = 512;
const POLL: Duration = Duration::from_millis(100);

pub(crate) struct Server {
    listener: TcpListener,
    key: ClusterKey,
    host: Host,
    cache: GraphCache,
    pub allowed: Allowed,
    /// The sessions that are waiting for their peers to call.
    waiting: Mutex<HashMap<WorkerId, Sender<(usize, Connection)>>>,
}

impl Server {
    pub fn bind(address: &str, key: ClusterKey, host: Host) -> Result<Self> {
        let cannot_listen = |error| {
            failure(format!("cannot listen on {address}: {error}"))
                .with_help("give a free HOST:PORT of this machine")
        };
        let places: Vec<SocketAddr> = address.to_socket_addrs().map_err(cannot_listen)?.collect();
        key.check_guards(&places)?;
        let listener = TcpListener::bind(&places[..]).map_err(cannot_listen)?;
        let (cache, allowed, waiting) = Default::default();
        Ok(Self { listener, key, host, cache, allowed, waiting })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// Gives each caller a thread. `monitor` hears of those that are refused.
    pub fn serve(&self, monitor: &Monitor) -> ! {
        net::silence_timely();
        if let Some(warning) = self.address().ok().and_then(|address| self.key.warning(address)) {
            monitor.note(warning);
        }
        let handshakes = Arc::new(());
        std::thread::scope(|scope| {
            loop {
                let Ok((socket, caller)) = self.listener.accept() else {
                    std::thread::sleep(POLL);
                    continue;
                };
                let handshake = handshakes.clone();
                if Arc::strong_count(&handshakes) <= MOST_HANDSHAKES {
                    let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                        if let Err(error) = self.answer(socket, handshake) {
                            monitor.note(format!("refused {caller}: {}", error.message()));
                        }
                    });
                }
            }
        })
    }

    fn answer(&self, socket: TcpStream, handshake: Arc<()>) -> Result<()> {
        let connection = net::accept(socket, &self.key)?;
        let hello = decode(&connection.link().receive()?)?;
        drop(handshake);
        match hello {
            Hello::Peer { id, from } => lock(&self.waiting)
                .get(&id)
                .and_then(|it| it.send((from, connection)).ok())
                .ok_or_else(malformed),
            Hello::Client { id, addresses, settings } => {
                let (introduce, callers) = channel();
                let control = Control::new(connection)?;
                lock(&self.waiting).insert(id, introduce);
                let outcome = self.run_session(id, &addresses, &settings, callers, &control);
                lock(&self.waiting).remove(&id);
                outcome.unwrap_or_else(|error| control.give_up(error));
                Ok(())
            }
        }
    }

    fn run_session(
        &self,
        id: WorkerId,
        addresses: &[String],
        settings: &Settings,
        callers: Receiver<(usize, Connection)>,
        control: &Control,
    ) -> Result<()> {
        let name_of =
            |index| addresses.get(index).map(|it: &String| node_name(index, it)).ok_or_else(malformed);
        let name = &name_of(id.index)?;
        let session = Box::new(move |kernels| {
            control.send(&Reply::Ready)?;
            let Request::Connect = decode(&control.receive()?)? else { return Err(malformed()) };
            // Each worker calls those before it, and is called by those after it.
            let mut peers = BTreeMap::new();
            for (index, address) in addresses[..id.index].iter().enumerate() {
                let connection = net::connect(address, &name_of(index)?, &self.key)?;
                let hello = Hello::Peer { id: WorkerId { index, ..id }, from: id.index };
                let lost = |error| failure(format!("lost {}: {error}", connection.name));
                connection.link().send(&encode(&hello)?).map_err(lost)?;
                peers.insert(index, connection);
            }
            while peers.len() + 1 < addresses.len() {
                control.monitor.check()?;
                if let Ok((from, mut connection)) = callers.recv_timeout(POLL) {
                    connection.name = if from > id.index { name_of(from)? } else { return Err(malformed()) };
                    peers.insert(from, connection);
                }
            }
            let mesh =
                Mesh::new(id.index, name.clone(), peers.into_values().collect(), control.monitor.clone())?;
            // The links stay open until the client leaves, so that no peer blames this worker.
            let Err(error) =
                node::serve(&mesh, control, &self.cache, self.allowed.clone(), kernels, settings.memory);
            control.give_up(error);
            Ok(())
        });
        (self.host)(settings, &control.monitor, session).map_err(|error| error.in_context(name))
    }
}
