//! The one hash of items. Stored sketches depend on it, so it can never change.

use crate::Item;

/// The default of Apache DataSketches.
const SEED: u32 = 9001;

/// The two halves of MurmurHash3 x64-128.
#[inline]
pub(crate) fn item_hash(item: &impl Item) -> (u64, u64) {
    item.with_bytes(|bytes| mur3::murmurhash3_x64_128(bytes, SEED))
}
