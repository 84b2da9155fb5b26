//! Sketches of how many items there are, and of how often each occurs.

mod distinct;
mod frequency;
mod hash;

pub use distinct::{CountingHyperLogLog, HyperLogLog};
pub use frequency::{ConservativeCountMin, CountMin, SpaceSaving};
pub(crate) use hash::item_hash;

/// About what a hash table has allocated: it is at most 7/8 full, and has a control byte for each slot.
fn table_bytes<K, V>(table: &foldhash::HashMap<K, V>) -> usize {
    table.capacity() * 8 / 7 * (size_of::<(K, V)>() + 1)
}
