//! What the readers of the three formats share.

use crate::Error;

/// A result whose error is the reason for which bytes were refused.
pub(super) type Parsed<T> = Result<T, String>;

pub(super) const CUT_SHORT: &str = "it is cut short";

pub(super) fn malformed(format: &'static str) -> impl Fn(String) -> Error {
    move |reason| Error::Malformed { format, reason }
}

pub(super) fn ensure(valid: bool, reason: &str) -> Parsed<()> {
    if valid { Ok(()) } else { Err(reason.into()) }
}

/// Refuses a total that would wrap round, and so put the quantiles out of order.
pub(super) fn ensure_room(total: i64, count: i64) -> Parsed<()> {
    ensure(total.checked_add(count).is_some(), "its counts add up to more than 64 bits hold")
}

/// Takes `N` bytes off the front.
pub(super) fn take<const N: usize>(bytes: &mut &[u8]) -> Parsed<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or(CUT_SHORT)?;
    *bytes = rest;
    Ok(*first)
}

/// Refuses both missing and surplus bytes.
pub(super) fn ensure_length(bytes: &[u8], declared: u64) -> Parsed<()> {
    ensure(bytes.len() as u64 >= declared, CUT_SHORT)?;
    ensure(bytes.len() as u64 == declared, "bytes follow its end")
}
