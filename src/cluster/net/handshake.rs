//! Opens a link: both ends state their version, then prove that they hold the key.

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use snow::HandshakeState;

use super::link::{SILENCE_TIMEOUT, describe};
use super::{ClusterKey, Connection};
use crate::cluster::failure;
use crate::error::{Error, Result};

const NOISE: &str = "Noise_NNpsk0_25519_AESGCM_SHA256";
/// Either message of that pattern: a public key and a tag.
const PROOF_BYTES: usize = 48;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

const MAGIC: &str = "graphq ";
const GREETING_BYTES: usize = 64;
/// Rises with every change to what is sent, the plan included.
const PROTOCOL: u32 = 5;

/// Arrays travel as they lie in memory, so the byte order is part of the version.
fn greeting() -> String {
    let order = if cfg!(target_endian = "big") { ", big-endian" } else { "" };
    let version = format!("{MAGIC}{} (protocol {PROTOCOL}{order})", env!("CARGO_PKG_VERSION"));
    format!("{version:GREETING_BYTES$}")
}

/// Connects to the worker at `address`, which errors call `name`.
pub(in crate::cluster) fn connect(address: &str, name: &str, key: &ClusterKey) -> Result<Connection> {
    let socket = reach(address).map_err(|error| {
        failure(format!("cannot reach {name}: {error}"))
            .with_help("check that `graphq worker --listen HOST:PORT` is running there")
    })?;
    let mut connection = initiate(socket, key).map_err(|error| error.in_context(name))?;
    connection.name = name.into();
    Ok(connection)
}

fn reach(address: &str) -> io::Result<TcpStream> {
    let places: Vec<_> = address.to_socket_addrs()?.collect();
    let mut outcome = Err(io::Error::other("the name has no address"));
    for place in &places {
        outcome =
            outcome.or_else(|_| TcpStream::connect_timeout(place, CONNECT_TIMEOUT / places.len() as u32));
    }
    outcome
}

fn initiate(mut socket: TcpStream, key: &ClusterKey) -> Result<Connection> {
    let mut noise = greet(&mut socket, key, |builder| builder.build_initiator())?;
    prove(&mut socket, &mut noise)?;
    check_proof(&mut socket, &mut noise)?;
    Connection::new(socket, noise.into_stateless_transport_mode().map_err(Error::internal)?)
}

pub(in crate::cluster) fn accept(mut socket: TcpStream, key: &ClusterKey) -> Result<Connection> {
    let mut noise = greet(&mut socket, key, |builder| builder.build_responder())?;
    if let Err(refusal) = check_proof(&mut socket, &mut noise) {
        // A proof that cannot hold tells the caller a wrong key from a broken link.
        let _ = socket.write_all(&[0; PROOF_BYTES]);
        return Err(refusal);
    }
    prove(&mut socket, &mut noise)?;
    Connection::new(socket, noise.into_stateless_transport_mode().map_err(Error::internal)?)
}

fn greet(
    socket: &mut TcpStream,
    key: &ClusterKey,
    build: fn(snow::Builder) -> Result<HandshakeState, snow::Error>,
) -> Result<HandshakeState> {
    let (ours, mut theirs) = (greeting(), [0; GREETING_BYTES]);
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(SILENCE_TIMEOUT))?;
    socket.write_all(ours.as_bytes()).and_then(|()| socket.read_exact(&mut theirs)).map_err(broken)?;
    let theirs = String::from_utf8_lossy(&theirs);
    if !theirs.starts_with(MAGIC) {
        return Err(failure("the other end is not graphq"));
    } else if theirs != ours {
        let (theirs, ours) = (theirs.trim_end().escape_debug(), ours.trim_end());
        return Err(failure(format!("version mismatch: the other end runs {theirs}, and this is {ours}"))
            .with_help("install the same version everywhere"));
    }
    let start = || build(snow::Builder::new(NOISE.parse()?).prologue(ours.as_bytes())?.psk(0, key.bytes())?);
    start().map_err(Error::internal)
}

fn prove(socket: &mut TcpStream, noise: &mut HandshakeState) -> Result<()> {
    let mut proof = [0; PROOF_BYTES];
    noise.write_message(&[], &mut proof).map_err(Error::internal)?;
    socket.write_all(&proof).map_err(broken)
}

fn check_proof(socket: &mut TcpStream, noise: &mut HandshakeState) -> Result<()> {
    let mut proof = [0; PROOF_BYTES];
    socket.read_exact(&mut proof).map_err(broken)?;
    noise.read_message(&proof, &mut []).map(drop).map_err(|_| {
        failure("the other end has a different key")
            .with_help(format!("set {} to the same secret everywhere", ClusterKey::VARIABLE))
    })
}

fn broken(error: io::Error) -> Error {
    failure(describe(&error))
}
