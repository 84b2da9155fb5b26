//! How the exact states give up what was merged into them.

use crate::exact::{ExactSum, Moments, ValueCounts};

/// A state's way to do [`Aggregate::unmerge`](super::Aggregate::unmerge).
pub(crate) trait Unmerge: 'static {
    fn unmerge<'a>(&mut self, gone: impl Iterator<Item = &'a Self>, rest: impl Iterator<Item = &'a Self>);
}

impl<T: Ord + Clone + 'static> Unmerge for ValueCounts<T> {
    fn unmerge<'a>(&mut self, gone: impl Iterator<Item = &'a Self>, _: impl Iterator<Item = &'a Self>) {
        for (value, count) in gone.flat_map(Self::entries) {
            self.update(value.clone(), count.wrapping_neg() as isize);
        }
    }
}

/// These states are small, so merging the rest afresh costs little.
macro_rules! by_merging {
    ($($state:ty),*) => {$(
        impl Unmerge for $state {
            fn unmerge<'a>(&mut self, _: impl Iterator<Item = &'a Self>, rest: impl Iterator<Item = &'a Self>) {
                *self = Self::default();
                rest.for_each(|other| self.merge(other));
            }
        }
    )*};
}
by_merging!(ExactSum, Moments);
