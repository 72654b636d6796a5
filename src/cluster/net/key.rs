//! The secret that a cluster shares.

use std::num::NonZeroU32;

use ring::pbkdf2;
use ring::rand::SystemRandom;

use crate::cluster::failure;
use crate::error::Result;

/// Slows down guessing from a recorded handshake, and costs a few milliseconds.
const STRETCHING: NonZeroU32 = NonZeroU32::MIN.saturating_add(9_999);

/// Authenticates and encrypts every link of a cluster.
#[derive(Clone)]
pub struct ClusterKey([u8; 32]);

impl ClusterKey {
    /// The environment variable that holds the secret.
    pub const VARIABLE: &str = "GRAPHQ_CLUSTER_KEY";

    /// The key for a secret, which should be long and random. An empty one is refused.
    pub fn new(secret: impl AsRef<[u8]>) -> Result<Self> {
        let secret = secret.as_ref().trim_ascii();
        if secret.is_empty() {
            return Err(failure("a cluster needs a shared key").with_help(format!(
                "set {} to the same secret everywhere, such as the output of `openssl rand -hex 32`",
                Self::VARIABLE
            )));
        }
        let mut key = [0; 32];
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, STRETCHING, b"graphq cluster key", secret, &mut key);
        Ok(Self(key))
    }

    /// The key for the secret in [`VARIABLE`](Self::VARIABLE).
    pub fn from_environment() -> Result<Self> {
        Self::new(std::env::var_os(Self::VARIABLE).unwrap_or_default().as_encoded_bytes())
    }

    pub(super) fn bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// A number that nobody can guess.
pub(in crate::cluster) fn random_id() -> Result<u128> {
    let bytes = ring::rand::generate::<[u8; 16]>(&SystemRandom::new());
    Ok(u128::from_le_bytes(bytes.map_err(|_| failure("the system gives no random numbers"))?.expose()))
}
