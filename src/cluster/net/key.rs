//! The secret that a cluster shares.

use std::net::SocketAddr;
use std::num::NonZeroU32;

use ring::pbkdf2;
use ring::rand::SystemRandom;

use crate::cluster::failure;
use crate::error::Result;

/// Rounds of PBKDF2. They add 20 bits to the work of guessing a passphrase from a recorded handshake.
const STRETCHING: NonZeroU32 = NonZeroU32::new(1 << 20).expect("it is not zero");
/// Whoever can reach a worker can try keys, and whoever records a handshake can do so at leisure.
const SHORTEST_EXPOSED: usize = 16;
const ADVICE: &str = "such as the output of `openssl rand -hex 32`";

/// Authenticates and encrypts every link of a cluster.
#[derive(Clone)]
pub struct ClusterKey {
    bytes: [u8; 32],
    is_short: bool,
    is_passphrase: bool,
}

impl ClusterKey {
    /// The environment variable that holds the secret.
    pub const VARIABLE: &str = "GRAPHQ_CLUSTER_KEY";

    /// The key for a secret, which should be 256 random bits as 64 hexadecimal digits. Anything else is a
    /// passphrase, and takes a moment to stretch. An empty one is refused, and so is one of under 16 bytes by
    /// a worker that other machines can reach.
    pub fn new(secret: impl AsRef<[u8]>) -> Result<Self> {
        let secret = secret.as_ref().trim_ascii();
        if secret.is_empty() {
            return Err(failure("a cluster needs a shared key")
                .with_help(format!("set {} to the same secret everywhere, {ADVICE}", Self::VARIABLE)));
        }
        let mut bytes = [0; 32];
        // A whole key in hexadecimal is beyond guessing as it is.
        let is_whole = secret.len() >= 2 * bytes.len() && secret.iter().all(u8::is_ascii_hexdigit);
        let rounds = if is_whole { NonZeroU32::MIN } else { STRETCHING };
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, rounds, b"graphq cluster key", secret, &mut bytes);
        Ok(Self { bytes, is_short: secret.len() < SHORTEST_EXPOSED, is_passphrase: !is_whole })
    }

    /// The key for the secret in [`VARIABLE`](Self::VARIABLE).
    pub fn from_environment() -> Result<Self> {
        Self::new(std::env::var_os(Self::VARIABLE).unwrap_or_default().as_encoded_bytes())
    }

    pub(super) fn bytes(&self) -> &[u8; 32] {
        &self.bytes
    }

    /// Fails if the key is too short to guard a worker at these addresses.
    pub(in crate::cluster) fn check_guards(&self, addresses: &[SocketAddr]) -> Result<()> {
        match addresses.iter().find(|address| self.is_short && !address.ip().is_loopback()) {
            None => Ok(()),
            Some(open) => {
                Err(failure(format!("the key is too short for {open}, which other machines can reach"))
                    .with_help(format!("set {} to 64 random hexadecimal digits, {ADVICE}", Self::VARIABLE)))
            }
        }
    }

    /// What to tell the operator of a worker at `address`, if strangers there could guess the key.
    pub(in crate::cluster) fn warning(&self, address: SocketAddr) -> Option<String> {
        (self.is_passphrase && !address.ip().is_loopback()).then(|| {
            format!("the key is a passphrase, which may be guessed; use 64 hexadecimal digits, {ADVICE}")
        })
    }
}

/// A number that nobody can guess.
pub(in crate::cluster) fn random_id() -> Result<u128> {
    let bytes = ring::rand::generate::<[u8; 16]>(&SystemRandom::new());
    Ok(u128::from_le_bytes(bytes.map_err(|_| failure("the system gives no random numbers"))?.expose()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_key_guards_only_this_machine() {
        let [local, any] = ["127.0.0.1:0", "0.0.0.0:0"].map(|address| address.parse().unwrap());
        let [short, long] =
            ["secret", "sixteen or more bytes"].map(|secret| ClusterKey::new(secret).unwrap());
        assert!(short.check_guards(&[local]).is_ok() && long.check_guards(&[any]).is_ok());
        assert!(short.check_guards(&[local, any]).unwrap_err().message().contains("too short"));
        assert!(long.warning(any).is_some() && long.warning(local).is_none());
        assert!(ClusterKey::new("5f".repeat(32)).unwrap().warning(any).is_none());
    }
}
