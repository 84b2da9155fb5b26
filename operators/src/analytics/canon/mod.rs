//! What a document is, however it is spelled: its canonical text (RFC 8785), and BLAKE3 fingerprints of it.

mod fingerprint;
mod hashes;
mod text;

pub use fingerprint::Fingerprint;
pub(crate) use hashes::{Detail, for_each_place, merkle};
pub use text::{Arrays, Canon};
