//! A worker's port: it seats clients, and introduces the workers of a session to one another.

use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use hashbrown::HashMap;

use super::net::{self, ClusterKey, Connection, Mesh};
use super::node::{self, Control, Host};
use super::shelf::Shelf;
use super::wire::{Hello, Reply, Request, Seat, Settings, decode, encode, malformed};
use super::{failure, node_name};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::parallel::lock;

/// Strangers cannot take more threads than this, and each only until it has been silent a while.
const MOST_HANDSHAKES: usize = 512;
const POLL: Duration = Duration::from_millis(100);

pub(crate) struct Server {
    listener: TcpListener,
    key: ClusterKey,
    host: Host,
    shelf: Shelf,
    /// The sessions that are waiting for their peers to call.
    seats: Mutex<HashMap<Seat, Sender<(usize, Connection)>>>,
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
        Ok(Self { listener, key, host, shelf: Shelf::default(), seats: Mutex::default() })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// Gives each caller a thread. `monitor` hears of those that are refused.
    pub fn serve(&self, monitor: &Monitor) -> ! {
        net::silence_timely();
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
                            monitor.note(&format!("refused {caller}: {}", error.message()));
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
            Hello::Peer { seat, from } => self
                .seats()
                .get(&seat)
                .and_then(|seat| seat.send((from, connection)).ok())
                .ok_or_else(malformed),
            Hello::Client { seat, addresses, settings } => {
                let (introduce, callers) = channel();
                let control = Control::new(connection)?;
                self.seats().insert(seat, introduce);
                let outcome = self.run_session(seat, &addresses, &settings, callers, &control);
                self.seats().remove(&seat);
                outcome.unwrap_or_else(|error| control.give_up(error));
                Ok(())
            }
        }
    }

    fn seats(&self) -> MutexGuard<'_, HashMap<Seat, Sender<(usize, Connection)>>> {
        lock(&self.seats)
    }

    fn run_session(
        &self,
        seat: Seat,
        addresses: &[String],
        settings: &Settings,
        callers: Receiver<(usize, Connection)>,
        control: &Control,
    ) -> Result<()> {
        let names: Vec<String> =
            addresses.iter().enumerate().map(|(at, address)| node_name(at, address)).collect();
        let name = names.get(seat.index).ok_or_else(malformed)?.clone();
        let session = Box::new(move |kernels| {
            control.send(&Reply::Ready)?;
            let Request::Meet = decode(&control.receive()?)? else { return Err(malformed()) };
            let mut peers: Vec<Option<Connection>> = names.iter().map(|_| None).collect();
            for (index, peer) in peers.iter_mut().enumerate().take(seat.index) {
                let connection = net::connect(&addresses[index], &names[index], &self.key)?;
                connection
                    .link()
                    .send(&encode(&Hello::Peer { seat: Seat { index, ..seat }, from: seat.index })?)?;
                *peer = Some(connection);
            }
            while peers[seat.index + 1..].iter().any(Option::is_none) {
                control.monitor.check()?;
                if let Ok((from, connection)) = callers.recv_timeout(POLL) {
                    *peers.get_mut(from).filter(|_| from > seat.index).ok_or_else(malformed)? =
                        Some(connection);
                }
            }
            let mesh = Mesh::new(seat.index, names, peers, control.monitor.clone())?;
            // The links stay open until the client leaves, so that no peer blames this worker.
            let Err(error) = node::serve(&mesh, control, &self.shelf, kernels, settings.memory);
            control.give_up(error);
            Ok(())
        });
        (self.host)(settings, &control.monitor, session).map_err(|error| error.in_context(name))
    }
}
