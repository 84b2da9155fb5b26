//! What the joins share: the rows of both sides as one input, and counts that stop at the largest diff.

use std::fmt;

use differential_dataflow::VecCollection;
use serde::{Deserialize, Serialize};

use crate::LogicalTime;
use crate::dataflow::stateless::mapped;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Either<V, W> {
    Left(V),
    Right(W),
}

/// As the row alone, which is how it is shown when it is rejected.
impl<V: fmt::Debug, W: fmt::Debug> fmt::Debug for Either<V, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left(row) => row.fmt(f),
            Self::Right(row) => row.fmt(f),
        }
    }
}

pub(super) fn both<'s, T: LogicalTime, K: Clone + 'static, V: Clone + 'static, W: Clone + 'static>(
    left: VecCollection<'s, T, (K, V)>,
    right: VecCollection<'s, T, (K, W)>,
) -> VecCollection<'s, T, (K, Either<V, W>)> {
    mapped(left, |(key, value)| (key, Either::Left(value)))
        .concat(mapped(right, |(key, value)| (key, Either::Right(value))))
}

/// The nearest diff that can also be negated.
#[inline]
pub(super) fn saturated(count: i128) -> isize {
    match isize::try_from(count) {
        Ok(count) if count != isize::MIN => count,
        _ => {
            std::hint::cold_path();
            count.signum() as isize * isize::MAX
        }
    }
}
