//! An encrypted stream that notices when the other end falls silent.
//!
//! Each end sends an empty record every second from a thread of its own, so silence means a dead
//! or stopped process, or a broken network, and never a long computation.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use snow::StatelessTransportState;

use crate::cluster::failure;
use crate::error::{Error, Result};
use crate::parallel::lock;

const HEARTBEAT: Duration = Duration::from_secs(1);
pub(super) const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);

const ROOM_IN_ADVANCE: u64 = 64 << 20;
const LENGTH_BYTES: usize = 2;
const TAG_BYTES: usize = 16;
const RECORD_BYTES: usize = u16::MAX as usize;

/// Owns a link, and closes it for all its clones when dropped.
pub(in crate::cluster) struct Connection {
    link: Link,
    /// What errors call the other end, once that is known.
    pub name: String,
}

/// One thread may read while another writes.
#[derive(Clone)]
pub(in crate::cluster) struct Link(Arc<Shared>);

struct Shared {
    socket: TcpStream,
    cipher: StatelessTransportState,
    outbound: Mutex<Records>,
    /// Held while a message is sent, so that those of several threads do not interleave.
    sending: Mutex<()>,
    inbound: Mutex<Inbound>,
    /// When and how it first failed.
    fault: OnceLock<(Instant, String)>,
}

/// One direction's count of records, which is their nonce, and room for one.
struct Records {
    count: u64,
    sealed: Vec<u8>,
}

struct Inbound {
    /// Buffered, so that a short record takes one system call.
    socket: BufReader<TcpStream>,
    records: Records,
    /// What a reader had no room for.
    unread: io::Cursor<Vec<u8>>,
}

impl Connection {
    pub(super) fn new(socket: TcpStream, cipher: StatelessTransportState) -> Result<Self> {
        let records = || Records { count: 0, sealed: vec![0; LENGTH_BYTES + RECORD_BYTES] };
        let inbound = Inbound {
            socket: BufReader::new(socket.try_clone()?),
            records: records(),
            unread: io::Cursor::default(),
        };
        let (outbound, inbound, sending) = (Mutex::new(records()), Mutex::new(inbound), Mutex::new(()));
        let shared = Arc::new(Shared { socket, cipher, outbound, sending, inbound, fault: OnceLock::new() });
        let heart = Arc::downgrade(&shared);
        std::thread::Builder::new().name("heartbeat".into()).spawn(move || {
            std::thread::sleep(HEARTBEAT);
            while heart.upgrade().is_some_and(|shared| shared.seal(&[]).is_ok()) {
                std::thread::sleep(HEARTBEAT);
            }
        })?;
        Ok(Self { link: Link(shared), name: String::new() })
    }

    pub fn link(&self) -> Link {
        self.link.clone()
    }

    /// Of the links that have failed, the first to do so, as an error that names the other end.
    pub fn first_fault(connections: &[Self]) -> Option<Error> {
        let faults = connections.iter().filter_map(|Self { link, name }| Some((link.0.fault.get()?, name)));
        faults.min().map(|((_, how), name)| failure(format!("lost {name}: {how}")))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.link.socket().shutdown(Shutdown::Both);
    }
}

impl Link {
    pub(super) fn socket(&self) -> &TcpStream {
        &self.0.socket
    }

    pub fn send(&self, message: &[u8]) -> io::Result<()> {
        let (_turn, mut stream) = (lock(&self.0.sending), self.clone());
        stream.write_all(&(message.len() as u64).to_le_bytes())?;
        stream.write_all(message)
    }

    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        let (mut length, mut message) = ([0; 8], Vec::new());
        self.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        // Room is taken as the bytes come, whatever the length claims.
        message.reserve_exact(length.min(ROOM_IN_ADVANCE) as usize);
        if (self.take(length).read_to_end(&mut message)? as u64) < length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(message)
    }
}

impl Shared {
    fn seal(&self, plain: &[u8]) -> io::Result<()> {
        let Records { count, sealed } = &mut *lock(&self.outbound);
        let (prefix, body) = sealed.split_at_mut(LENGTH_BYTES);
        let length = self.cipher.write_message(*count, plain, body).map_err(garbled)?;
        prefix.copy_from_slice(&(length as u16).to_le_bytes());
        *count += 1;
        (&self.socket).write_all(&sealed[..LENGTH_BYTES + length])
    }

    /// Opens the next record, straight into `buffer` if it fits, and tells how much went there.
    fn open(
        &self,
        Inbound { socket, records, unread }: &mut Inbound,
        buffer: &mut [u8],
    ) -> io::Result<usize> {
        let mut prefix = [0; LENGTH_BYTES];
        socket.read_exact(&mut prefix)?;
        let body = &mut records.sealed[..u16::from_le_bytes(prefix).into()];
        socket.read_exact(body)?;
        let nonce = records.count;
        records.count += 1;
        if body.len() <= buffer.len() {
            return self.cipher.read_message(nonce, body, buffer).map_err(garbled);
        }
        unread.set_position(0);
        let plain = unread.get_mut();
        plain.resize(body.len(), 0);
        let length =
            self.cipher.read_message(nonce, body, plain).map_err(garbled).inspect_err(|_| plain.clear())?;
        plain.truncate(length);
        Ok(0)
    }

    /// Closing the socket frees a thread that is blocked in the other direction.
    fn fail(&self, error: io::Error) -> io::Error {
        self.fault.get_or_init(|| (Instant::now(), describe(&error)));
        let _ = self.socket.shutdown(Shutdown::Both);
        error
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let inbound = &mut *lock(&self.0.inbound);
        loop {
            let mut length = inbound.unread.read(buffer)?;
            if length == 0 && !buffer.is_empty() {
                length = self.0.open(inbound, buffer).map_err(|error| self.0.fail(error))?;
            }
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
        }
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let record = &bytes[..bytes.len().min(RECORD_BYTES - TAG_BYTES)];
        self.0.seal(record).map_err(|error| self.0.fail(error))?;
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn garbled(_: snow::Error) -> io::Error {
    io::Error::other("the stream was corrupted")
}

pub(super) fn describe(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => {
            format!("it has been silent for {} seconds", SILENCE_TIMEOUT.as_secs())
        }
        ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
            "it closed the connection".into()
        }
        _ => error.to_string(),
    }
}
