//! What the processes of a run know, and nobody else does.

use std::fmt;

use crate::error::RunError;

/// Whoever records a handshake can try guesses against it, so a secret must not be a password.
const LEAST_BYTES: usize = 32;

/// Authenticates and encrypts the links of a [`Cluster`](crate::Cluster). Every process is given the same one.
#[derive(Clone)]
pub struct Secret(pub(super) [u8; 32]);

impl Secret {
    /// From at least 32 random bytes, such as `openssl rand -hex 32` prints. White space around them is ignored.
    pub fn new(bytes: impl AsRef<[u8]>) -> Result<Self, RunError> {
        match bytes.as_ref().trim_ascii() {
            bytes if bytes.len() < LEAST_BYTES => Err(RunError::Cluster(format!(
                "a secret needs {LEAST_BYTES} bytes or more, and this has {}; make one with `openssl rand -hex 32`",
                bytes.len()
            ))),
            bytes => Ok(Self(blake3::derive_key("Recant: the links between processes", bytes))),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
