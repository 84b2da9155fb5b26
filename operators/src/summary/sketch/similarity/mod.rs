//! Sketches of how alike two collections of items are.

mod b_bit;
mod min_hash;
mod sim_hash;

pub use b_bit::BBitMinHash;
pub use min_hash::MinHash;
pub use sim_hash::SimHash;

use crate::Item;

/// The first 8 bytes of the BLAKE3 of an item's bytes, little-endian. Stored sketches depend on it.
pub(crate) fn feature_hash(item: &impl Item) -> u64 {
    first_word(&item.with_bytes(blake3::hash))
}

pub(crate) fn first_word(hash: &blake3::Hash) -> u64 {
    u64::from_le_bytes(hash.as_bytes().as_chunks().0[0])
}
