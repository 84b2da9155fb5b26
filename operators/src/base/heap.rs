//! What keys and values point to, which the size of their type leaves out.

use serde::Serialize;

/// So many items stand for all, since this is asked after every logical time.
const SAMPLE: usize = 8;

/// An estimate: what the item takes as plain bytes, less the part of it that holds data and not pointers or padding.
#[inline]
pub(crate) fn heap_of<T: Serialize>(item: &T) -> usize {
    let plain = if std::mem::needs_drop::<T>() { bincode::serialized_size(item).unwrap_or(0) } else { 0 };
    (plain as usize).saturating_sub(size_of::<T>() * 3 / 4)
}

/// An estimate for all these `items`, from the first few.
pub(crate) fn heap_of_all<'a, T: Serialize + 'a>(items: impl ExactSizeIterator<Item = &'a T>) -> usize {
    let count = items.len();
    items.take(SAMPLE).map(heap_of).sum::<usize>() * count / count.clamp(1, SAMPLE)
}

/// What the rows that a kernel takes point to, on average. It is for [`Kernel::bytes`](crate::kernel::Kernel::bytes).
#[derive(Clone, Copy, Debug, Default)]
pub struct MeanHeap {
    bytes: u128,
    rows: u128,
}

impl MeanHeap {
    /// Adds some `rows` to the average. It looks at only a few.
    pub fn observe<'a, T: Serialize + 'a>(&mut self, rows: impl ExactSizeIterator<Item = &'a T>) {
        self.rows += rows.len() as u128;
        self.bytes += heap_of_all(rows) as u128;
    }

    /// In bytes.
    pub fn of_a_row(&self) -> usize {
        self.bytes.checked_div(self.rows).unwrap_or(0) as usize
    }
}

#[test]
fn long_items_count_and_short_ones_do_not() {
    assert!((49_000..51_000).contains(&heap_of_all(vec!["k".repeat(1000); 50].iter())));
    assert_eq!(heap_of_all([(1_u64, 2_u64)].iter()), 0);
}
