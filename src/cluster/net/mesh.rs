//! Rounds in which every worker may send a message to every other.
//!
//! All workers take part in the same rounds in the same order. One that fails sends its error in
//! the next round instead, so that all of them stop at the same place.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Connection;
use super::dataflow::{Dataflow, Label, Wave, block_bytes};
use crate::cluster::wire::{decode, encode, malformed};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Traffic;
use crate::monitor::Monitor;
use crate::storage::Buffer;

/// The kinds of message, by rising severity.
const DATA: u64 = 0;
/// The sender has declined a kernel that the others are still running, so they must leave it too.
const HALT: u64 = 1;
/// An error that the others may recover from.
const FAILURE: u64 = 2;
/// An error that ends the query.
const ABORT: u64 = 3;
/// Not a message: the first worker's alarm has rung.
const ALARM: u64 = u64::MAX;

pub(in crate::cluster) struct Mesh {
    pub index: usize,
    /// What errors call this worker.
    pub name: String,
    pub nodes: usize,
    dataflow: RefCell<Dataflow>,
    traffic: Cell<Traffic>,
    /// The error with which some worker has left the current query.
    aborted: RefCell<Option<Error>>,
    alarm: Cell<Alarm>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Alarm {
    #[default]
    Off,
    At(Instant),
    Rung,
}

/// Takes the next piece of a worker's data.
type Receive<'a> = dyn FnMut(usize, Label, &[u8]) -> Result<()> + 'a;

/// Marks an error that every worker has, with the kind of message that brought it.
#[derive(Debug)]
struct Agreed(u64);

impl Mesh {
    /// `peers` lead to all the other workers, in order. Rounds must run on the calling thread.
    pub fn new(index: usize, name: String, peers: Vec<Connection>, monitor: Monitor) -> Result<Self> {
        let (nodes, dataflow) = (peers.len() + 1, Dataflow::new(index, peers, monitor)?.into());
        let (traffic, aborted, alarm) = Default::default();
        Ok(Self { index, name, nodes, dataflow, traffic, aborted, alarm })
    }

    /// Has the alarm ring in the first round that starts after `delay`, or never. All workers set it between
    /// the same two rounds.
    pub fn set_alarm(&self, delay: Option<Duration>) {
        let time = delay.filter(|_| self.index == 0).and_then(|delay| Instant::now().checked_add(delay));
        self.alarm.set(time.map_or(Alarm::Off, Alarm::At));
    }

    /// The same on every worker, since only the first has a clock, and its word goes with a round.
    pub fn has_rung(&self) -> bool {
        self.alarm.get() == Alarm::Rung
    }

    /// What this worker has sent and received since the last call.
    pub fn take_traffic(&self) -> Traffic {
        self.traffic.take()
    }

    /// The rounds since the traffic was last taken.
    pub fn rounds(&self) -> u64 {
        self.traffic.get().rounds
    }

    /// Sends message `i` to worker `i`, and gives what each sent here.
    pub fn all_to_all<T: Serialize + DeserializeOwned>(&self, mut messages: Vec<T>) -> Result<Vec<T>> {
        let own = messages.remove(self.index);
        let outgoing = messages.into_iter().map(|message| Ok(encode(&message)?.into()));
        self.exchange(own, outgoing.collect::<Result<_>>()?)
    }

    /// Every worker's message, in their order.
    pub fn all_gather<T: Serialize + DeserializeOwned>(&self, message: T) -> Result<Vec<T>> {
        let outgoing = vec![encode(&message)?.into(); self.nodes - 1];
        self.exchange(message, outgoing)
    }

    /// The most that a piece of a [`stream`](Self::stream) may take.
    pub fn block_bytes(&self) -> usize {
        block_bytes(self.nodes)
    }

    /// An all-to-all in which only a few pieces are held at a time. `next` gives the next piece for a worker,
    /// this one included, and `take` gets each that arrives, with its sender.
    pub fn stream<T: Serialize + DeserializeOwned>(
        &self,
        next: &mut dyn FnMut(usize) -> Result<Option<T>>,
        take: &mut dyn FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        while let Some(piece) = next(self.index)? {
            take(self.index, piece)?;
        }
        let mut block = |peer: usize| match next(peer)?.map(|piece| encode(&piece)).transpose()? {
            Some(bytes) if bytes.len() > self.block_bytes() => {
                Err(Error::internal("a piece outgrew its block"))
            }
            bytes => Ok(bytes.map(|bytes| (peer, Label::default(), Buffer::from(bytes)))),
        };
        let mut outcome = Ok(());
        let mut waves = std::iter::from_fn(|| {
            let wave = self.others().filter_map(|peer| block(peer).transpose()).collect::<Result<Wave>>();
            wave.map_err(|error| outcome = Err(error)).ok().filter(|wave| !wave.is_empty())
        });
        self.round(&mut waves, &mut |sender, _, bytes| take(sender, decode(bytes)?), None)?;
        outcome
    }

    /// Fails on every worker, with one error, if any of them has failed.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        self.share(outcome, FAILURE)
    }

    /// Whether every worker has finished a kernel. One that declines interrupts the round that the others are
    /// in, which unwinds their kernels to this call.
    pub fn all_finish(&self, has_finished: Result<bool>) -> Result<bool> {
        let shared = match has_finished {
            Ok(false) => self.share(Err(Error::internal("a worker stopped short")), HALT),
            outcome => self.agree(outcome),
        };
        shared.or_else(|error| if agreed_kind(&error) == Some(HALT) { Ok(false) } else { Err(error) })
    }

    /// Ends a query. A failure here also fails all the rounds that other workers still expect.
    pub fn conclude<T>(&self, outcome: Result<T>) -> Result<T> {
        let outcome = self.share(outcome, ABORT);
        self.aborted.take().map_or(outcome, Err)
    }

    fn share<T>(&self, outcome: Result<T>, kind: u64) -> Result<T> {
        let messages = match &outcome {
            Ok(_) => Vec::new(),
            Err(error) if is_agreed(error) => return outcome,
            Err(error) => vec![encode(error)?.into(); self.nodes - 1],
        };
        let own = outcome.as_ref().err().map(|error| (kind, error));
        let out_of_step = &mut |_, _, _: &[u8]| Err(Error::internal("the workers fell out of step"));
        self.round(&mut self.waves(kind, &messages), out_of_step, own)?;
        outcome
    }

    fn exchange<T: DeserializeOwned>(&self, own: T, outgoing: Vec<Buffer<u8>>) -> Result<Vec<T>> {
        let mut incoming = vec![Vec::new(); self.nodes];
        let receive = &mut |sender: usize, label, bytes: &[u8]| append(&mut incoming[sender], label, bytes);
        self.round(&mut self.waves(DATA, &outgoing), receive, None)?;
        drop(outgoing);
        incoming.remove(self.index);
        let mut messages: Vec<T> = incoming.into_iter().map(|bytes| decode(&bytes)).collect::<Result<_>>()?;
        messages.insert(self.index, own);
        Ok(messages)
    }

    fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes).filter(|&peer| peer != self.index)
    }

    /// Cuts up a message for each other worker.
    fn waves<'a>(&'a self, kind: u64, messages: &'a [Buffer<u8>]) -> impl Iterator<Item = Wave> + 'a {
        let longest = messages.iter().map(|message| message.len()).max().unwrap_or(0);
        (0..longest).step_by(self.block_bytes()).map(move |start| {
            let unfinished = self.others().zip(messages).filter(|(_, message)| start < message.len());
            let block = |(peer, message): (usize, &Buffer<u8>)| {
                let label = Label { kind, total: message.len() as u64 };
                (peer, label, message.slice(start..message.len().min(start + self.block_bytes())))
            };
            unfinished.map(block).collect()
        })
    }

    /// Fails with the most severe error of any worker, `own` included. The lowest worker wins a tie.
    fn round(
        &self,
        waves: &mut dyn Iterator<Item = Wave>,
        receive: &mut Receive,
        own: Option<(u64, &Error)>,
    ) -> Result<()> {
        self.aborted.borrow().clone().map_or(Ok(()), Err)?;
        let (started, mut traffic) = (Instant::now(), self.traffic.get());
        let ring = matches!(self.alarm.get(), Alarm::At(time) if time <= started).then(|| {
            self.alarm.set(Alarm::Rung);
            self.others().map(|peer| (peer, Label { kind: ALARM, total: 0 }, Buffer::default())).collect()
        });
        let mut waves = (ring.into_iter().chain(waves))
            .inspect(|wave| traffic.bytes += wave.iter().map(|block| block.2.len() as u64).sum::<u64>());
        let (mut errors, mut outcome) = (vec![(DATA, Vec::new()); self.nodes], Ok(()));
        self.dataflow.borrow_mut().round(&mut waves, &mut |sender, label, bytes| {
            traffic.most_received += bytes.len() as u64;
            let taken = match errors.get_mut(sender) {
                Some(_) if label.kind == ALARM => return self.alarm.set(Alarm::Rung),
                Some(_) if label.kind == DATA => receive(sender, label, bytes),
                Some((kind, message)) => append(message, label, bytes).map(|()| *kind = label.kind),
                None => Err(malformed()),
            };
            outcome = outcome.clone().and(taken);
        })?;
        traffic.rounds += 1;
        traffic.seconds += started.elapsed().as_secs_f64();
        self.traffic.set(traffic);

        errors[self.index].0 = own.map_or(DATA, |(kind, _)| kind);
        let severest = errors.iter().enumerate().rev().max_by_key(|(_, (kind, _))| *kind);
        let Some((worker, (kind, message))) = severest.filter(|(_, (kind, _))| *kind != DATA) else {
            return outcome;
        };
        let error = match own {
            Some((_, error)) if worker == self.index => error.clone(),
            _ => decode(message)?,
        };
        let error = error.with_cause(Agreed(*kind));
        self.aborted.replace((*kind == ABORT).then(|| error.clone()));
        Err(error)
    }
}

fn append(message: &mut Vec<u8>, label: Label, bytes: &[u8]) -> Result<()> {
    message.try_reserve_exact((label.total as usize).saturating_sub(message.len())).map_err(|_| {
        Error::new(ErrorKind::Memory, format!("there is no room for a message of {} bytes", label.total))
    })?;
    message.extend_from_slice(bytes);
    Ok(())
}

/// Whether every worker has this error, so that they are still in step.
pub(in crate::cluster) fn is_agreed(error: &Error) -> bool {
    agreed_kind(error).is_some()
}

fn agreed_kind(error: &Error) -> Option<u64> {
    std::error::Error::source(error)?.downcast_ref().map(|&Agreed(kind)| kind)
}

impl std::fmt::Display for Agreed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a worker failed")
    }
}

impl std::error::Error for Agreed {}
