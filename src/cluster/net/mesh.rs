//! Rounds in which every worker sends a message to every other, over timely's channels.
//!
//! All workers take part in the same rounds in the same order. One that fails sends its error in
//! the next round instead, so that all of them stop at the same place.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use timely_bytes::arc::Bytes;
use timely_communication::allocator::ProcessBuilder;
use timely_communication::allocator::zero_copy::initialize::{
    CommsGuard, initialize_networking_from_sockets,
};
use timely_communication::{Allocator, Bytesable, Hooks, Pull, Push};

use super::Connection;
use crate::cluster::failure;
use crate::cluster::wire::{decode, encode};
use crate::error::{Error, Result};
use crate::exec::Traffic;
use crate::monitor::Monitor;
use crate::storage::Buffer;

/// timely's queues are unbounded. A worker sends another such block to a peer only once it has
/// that peer's previous one, so each link has at most two in flight.
const BLOCK_BYTES: usize = 480 << 10;
const CANCELLATION_POLL: Duration = Duration::from_millis(100);

pub(in crate::cluster) struct Mesh {
    pub index: usize,
    /// What errors call each worker.
    pub names: Vec<String>,
    connections: Vec<Option<Connection>>,
    /// `None` once a link has failed.
    channels: RefCell<Option<Channels>>,
    threads: Option<CommsGuard>,
    monitor: Monitor,
    traffic: Cell<Traffic>,
    /// The error with which some worker has left the current query.
    aborted: RefCell<Option<Error>>,
}

struct Channels {
    senders: Vec<Box<dyn Push<Block>>>,
    receiver: Box<dyn Pull<Block>>,
    allocator: Allocator,
    /// For each worker, the blocks that came before they were wanted.
    early: Vec<VecDeque<Block>>,
}

/// From the least grave to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Data,
    Agreement,
    Failure,
    Abort,
}

/// Marks an error that every worker has.
#[derive(Debug)]
struct Agreed;

impl Mesh {
    /// `connections` has `None` at `index`. Rounds must run on the calling thread.
    pub fn new(
        index: usize,
        names: Vec<String>,
        connections: Vec<Option<Connection>>,
        monitor: Monitor,
    ) -> Result<Self> {
        let hooks = Hooks::default();
        let process = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let links = connections.iter().map(|peer| peer.as_ref().map(Connection::link)).collect();
        let (mut builders, threads) = initialize_networking_from_sockets(process, links, index, 1, hooks)?;
        let channels = builders.pop().map(|builder| {
            let mut allocator = Allocator::Tcp(builder.build());
            let (senders, receiver) = allocator.allocate(0);
            Channels { senders, receiver, allocator, early: names.iter().map(|_| VecDeque::new()).collect() }
        });
        let (channels, threads) = (RefCell::new(channels), Some(threads));
        Ok(Self {
            index,
            names,
            connections,
            channels,
            threads,
            monitor,
            traffic: Cell::default(),
            aborted: RefCell::default(),
        })
    }

    pub fn nodes(&self) -> usize {
        self.names.len()
    }

    /// What this worker has sent since the last call.
    pub fn take_traffic(&self) -> Traffic {
        self.traffic.take()
    }

    /// Sends message `i` to worker `i`, and gives what each sent here.
    pub fn all_to_all<T: Serialize + DeserializeOwned>(&self, mut messages: Vec<T>) -> Result<Vec<T>> {
        let own = messages.remove(self.index);
        let outgoing = messages.into_iter().map(|message| Ok(encode(&message)?.into()));
        self.exchange(own, outgoing.collect::<Result<_>>()?)
    }

    /// Every worker's message, in their order.
    pub fn all_gather<T: Serialize + DeserializeOwned>(&self, message: T) -> Result<Vec<T>> {
        let outgoing = vec![encode(&message)?.into(); self.nodes() - 1];
        self.exchange(message, outgoing)
    }

    /// Whether every worker says yes.
    pub fn all(&self, answer: bool) -> Result<bool> {
        Ok(!self.all_gather(answer)?.contains(&false))
    }

    /// Fails on every worker, with one error, if any of them has failed.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        self.share(outcome, Purpose::Failure)
    }

    /// Ends a query. A failure here also fails all the rounds that other workers still expect.
    pub fn conclude<T>(&self, outcome: Result<T>) -> Result<T> {
        let outcome = self.share(outcome, Purpose::Abort);
        self.aborted.take().map_or(outcome, Err)
    }

    fn share<T>(&self, outcome: Result<T>, if_failed: Purpose) -> Result<T> {
        let (purpose, message) = match &outcome {
            Ok(_) => (Purpose::Agreement, Vec::new()),
            Err(error) if is_agreed(error) => return outcome,
            Err(error) => (if_failed, encode(error)?),
        };
        self.round(purpose, vec![message.into(); self.nodes() - 1], outcome.as_ref().err())?;
        outcome
    }

    fn exchange<T: DeserializeOwned>(&self, own: T, outgoing: Vec<Buffer<u8>>) -> Result<Vec<T>> {
        let incoming = self.round(Purpose::Data, outgoing, None)?;
        let mut messages: Vec<T> = incoming.into_iter().map(|bytes| decode(&bytes)).collect::<Result<_>>()?;
        messages.insert(self.index, own);
        Ok(messages)
    }

    /// Takes and gives a message for each other worker.
    fn round(
        &self,
        purpose: Purpose,
        outgoing: Vec<Buffer<u8>>,
        own: Option<&Error>,
    ) -> Result<Vec<Vec<u8>>> {
        self.aborted.borrow().clone().map_or(Ok(()), Err)?;
        let (started, sent) = (Instant::now(), outgoing.iter().map(|bytes| bytes.len() as u64).sum::<u64>());
        let mut channels = self.channels.take().ok_or_else(|| self.lost())?;
        // timely reports a broken link by a panic.
        let transfer = move || self.transfer(&mut channels, purpose, &outgoing).map(|got| (channels, got));
        let (channels, incoming) = catch_unwind(AssertUnwindSafe(transfer)).map_err(|_| self.lost())??;
        self.channels.replace(Some(channels));
        let Traffic { bytes, rounds, seconds } = self.traffic.get();
        let seconds = seconds + started.elapsed().as_secs_f64();
        self.traffic.set(Traffic { bytes: bytes + sent, rounds: rounds + 1, seconds });

        let gravest = incoming.iter().map(|(theirs, _)| *theirs).fold(purpose, Purpose::max);
        let first = incoming.iter().position(|(theirs, _)| *theirs == gravest);
        let error = match first {
            _ if gravest >= Purpose::Failure
                && purpose == gravest
                && first.is_none_or(|peer| peer >= self.index) =>
            {
                own.cloned()
            }
            Some(peer) if gravest >= Purpose::Failure => Some(decode(&incoming[peer].1)?),
            _ if incoming.iter().all(|(theirs, _)| *theirs == purpose) => {
                return Ok(incoming.into_iter().map(|(_, bytes)| bytes).collect());
            }
            _ => None,
        };
        let error = error.ok_or_else(|| Error::internal("the workers fell out of step"))?.with_cause(Agreed);
        self.aborted.replace((gravest == Purpose::Abort).then(|| error.clone()));
        Err(error)
    }

    fn transfer(
        &self,
        channels: &mut Channels,
        purpose: Purpose,
        outgoing: &[Buffer<u8>],
    ) -> Result<Vec<(Purpose, Vec<u8>)>> {
        let mut incoming = vec![(purpose, Vec::new()); outgoing.len()];
        let mut unfinished: Vec<usize> = (0..outgoing.len()).collect();
        let worker = |peer: usize| peer + usize::from(peer >= self.index);
        for end in (BLOCK_BYTES..).step_by(BLOCK_BYTES) {
            for &peer in &unfinished {
                let total = outgoing[peer].len();
                let body = Body::Outgoing(outgoing[peer].slice(total.min(end - BLOCK_BYTES)..total.min(end)));
                channels.senders[worker(peer)].send(Block { sender: self.index, purpose, total, body });
            }
            channels.allocator.release();
            for peer in std::mem::take(&mut unfinished) {
                let block = self.next_block(channels, worker(peer))?;
                let (theirs, message) = &mut incoming[peer];
                *theirs = block.purpose;
                message.reserve_exact(block.total - message.len());
                message.extend_from_slice(block.bytes());
                if end < block.total.max(outgoing[peer].len()) {
                    unfinished.push(peer);
                }
            }
            if unfinished.is_empty() {
                break;
            }
        }
        Ok(incoming)
    }

    fn next_block(&self, channels: &mut Channels, worker: usize) -> Result<Block> {
        loop {
            channels.allocator.receive();
            channels.allocator.events().borrow_mut().clear();
            while let Some(block) = channels.receiver.recv() {
                channels.early[block.sender].push_back(block);
            }
            if let Some(block) = channels.early[worker].pop_front() {
                return Ok(block);
            }
            self.monitor.check()?;
            channels.allocator.await_events(Some(CANCELLATION_POLL));
        }
    }

    fn lost(&self) -> Error {
        let links = self.connections.iter().zip(&self.names);
        Connection::first_fault(links.filter_map(|(link, name)| Some((link.as_ref()?, &**name))))
            .unwrap_or_else(|| failure("the workers were cut off from one another"))
    }
}

impl Drop for Mesh {
    fn drop(&mut self) {
        let (channels, threads) = (self.channels.take(), self.threads.take());
        let _ = catch_unwind(AssertUnwindSafe(|| drop(channels)));
        self.connections.clear();
        let _ = catch_unwind(AssertUnwindSafe(|| drop(threads)));
    }
}

/// Whether every worker has this error, so that they are still in step.
pub(in crate::cluster) fn is_agreed(error: &Error) -> bool {
    std::error::Error::source(error).is_some_and(|cause| cause.is::<Agreed>())
}

/// Keeps the panics by which timely reports a closed link off standard error.
pub(in crate::cluster) fn silence_timely() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("timely_communication")) {
            report(panic);
        }
    }));
}

impl std::fmt::Display for Agreed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a worker failed")
    }
}

impl std::error::Error for Agreed {}

/// A piece of a message, which is `total` bytes long.
struct Block {
    sender: usize,
    purpose: Purpose,
    total: usize,
    body: Body,
}

enum Body {
    Outgoing(Buffer<u8>),
    Incoming(Bytes),
}

impl Block {
    const HEADER_BYTES: usize = size_of::<[u64; 3]>();

    fn bytes(&self) -> &[u8] {
        match &self.body {
            Body::Outgoing(bytes) => bytes,
            Body::Incoming(bytes) => bytes,
        }
    }
}

impl Bytesable for Block {
    fn from_bytes(mut bytes: Bytes) -> Self {
        let header: [u64; 3] = bytemuck::pod_read_unaligned(&bytes.extract_to(Self::HEADER_BYTES));
        let [sender, purpose, total] = header.map(|field| field as usize);
        let purpose =
            *[Purpose::Data, Purpose::Agreement, Purpose::Failure].get(purpose).unwrap_or(&Purpose::Abort);
        Self { sender, purpose, total, body: Body::Incoming(bytes) }
    }

    fn length_in_bytes(&self) -> usize {
        Self::HEADER_BYTES + self.bytes().len()
    }

    fn into_bytes<W: Write>(&self, writer: &mut W) {
        let header = [self.sender as u64, self.purpose as u64, self.total as u64];
        // timely has reserved the room.
        let _ = writer.write_all(bytemuck::bytes_of(&header)).and_then(|()| writer.write_all(self.bytes()));
    }
}
