//! A worker's link to its client.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};

use crate::cluster::failure;
use crate::cluster::net::{Connection, Link};
use crate::cluster::wire::{Reply, encode};
use crate::error::{Error, Result};
use crate::monitor::{Monitor, Observer};
use crate::parallel::lock;

/// Holds the client back when the worker falls behind.
const QUEUED_MESSAGES: usize = 2;

pub(in crate::cluster) struct Control {
    connection: Connection,
    inbox: Mutex<Receiver<Vec<u8>>>,
    /// Cancelled once the client is gone, which stops whatever is running for it.
    pub monitor: Monitor,
}

impl Observer for Link {
    fn note(&self, message: &str) {
        let _ = encode(&Reply::Note(message.into())).map(|note| self.send(&note));
    }
}

impl Control {
    pub fn new(connection: Connection) -> Result<Self> {
        let ((deliver, inbox), monitor) = (sync_channel(QUEUED_MESSAGES), Monitor::new(connection.link()));
        let (mut link, work) = (connection.link(), monitor.clone());
        std::thread::Builder::new().name("requests".into()).spawn(move || {
            while link.receive().is_ok_and(|message| deliver.send(message).is_ok()) {}
            work.cancel();
        })?;
        Ok(Self { connection, inbox: inbox.into(), monitor })
    }

    pub fn receive(&self) -> Result<Vec<u8>> {
        lock(&self.inbox).recv().map_err(|_| failure("the client has left"))
    }

    pub fn send(&self, reply: &Reply) -> Result<()> {
        Ok(self.connection.link().send(&encode(reply)?)?)
    }

    /// Tells the client why the session is over, and waits for it to leave.
    pub fn give_up(&self, error: Error) {
        let _ = self.send(&Reply::Broken(error));
        while self.receive().is_ok() {}
    }
}
