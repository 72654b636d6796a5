//! A worker's link to its client.

use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex};

use crate::cluster::failure;
use crate::cluster::net::{Connection, Link};
use crate::cluster::wire::{Reply, encode};
use crate::error::{Error, Result};
use crate::monitor::{Monitor, Observer};
use crate::parallel::lock;

/// Holds the client back when the worker falls behind.
const QUEUED_MESSAGES: usize = 2;

pub(in crate::cluster) struct Control {
    _connection: Connection,
    replies: Replies,
    inbox: Mutex<Receiver<Vec<u8>>>,
    /// Cancelled once the client is gone, which stops whatever is running for it.
    pub monitor: Monitor,
}

/// Notes come from any thread, and must not cut into a reply.
#[derive(Clone)]
struct Replies(Arc<Mutex<Link>>);

impl Replies {
    fn send(&self, reply: &Reply) -> Result<()> {
        Ok(lock(&self.0).send(&encode(reply)?)?)
    }
}

impl Observer for Replies {
    fn note(&self, message: &str) {
        let _ = self.send(&Reply::Note(message.into()));
    }
}

impl Control {
    pub fn new(connection: Connection) -> Result<Self> {
        let replies = Replies(Arc::new(connection.link().into()));
        let ((deliver, inbox), monitor) = (sync_channel(QUEUED_MESSAGES), Monitor::new(replies.clone()));
        let (mut link, work) = (connection.link(), monitor.clone());
        std::thread::Builder::new().name("requests".into()).spawn(move || {
            while link.receive().is_ok_and(|message| deliver.send(message).is_ok()) {}
            work.cancel();
        })?;
        Ok(Self { _connection: connection, replies, inbox: inbox.into(), monitor })
    }

    pub fn receive(&self) -> Result<Vec<u8>> {
        lock(&self.inbox).recv().map_err(|_| failure("the client has left"))
    }

    pub fn send(&self, reply: &Reply) -> Result<()> {
        self.replies.send(reply)
    }

    /// Tells the client why the session is over, and waits for it to leave.
    pub fn give_up(&self, error: Error) {
        let _ = self.send(&Reply::Broken(error));
        while self.receive().is_ok() {}
    }
}
