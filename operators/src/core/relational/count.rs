//! Net counts of rows. They are kept in 128 bits, which no feasible number of `isize` diffs can overflow.

/// How many copies of a row take part in a join: none while its net count is negative.
pub(super) fn live(count: i128) -> isize {
    saturated(count).max(0)
}

/// The nearest diff that can also be negated.
pub(super) fn saturated(count: i128) -> isize {
    count.clamp(-(isize::MAX as i128), isize::MAX as i128) as isize
}
