//! Strings and booleans in a form that is quick to make and to sort.

use serde::{Deserialize, Serialize};

use crate::base::written_time::WrittenTime;
use crate::document::Scalar;

const FALSE: u8 = 0;
const TRUE: u8 = 1;
const TEXT: u8 = 2;
const HEAD_TEXT: usize = 14;

/// A boolean or a string. Labels sort as [`Scalar`]s do, mostly by two integers, and a short one needs no allocation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Label<Tail = Box<[u8]>> {
    /// Big-endian: the kind, the start of the text padded with zeros, and the length of that start.
    head: (u64, u64),
    /// Never empty: on some processors, `memcmp` is very slow for the dangling pointer of an empty box.
    tail: Option<Tail>,
}

impl<'a> Label<&'a [u8]> {
    #[inline]
    pub(super) fn of_bool(bool: bool) -> Self {
        Self::new(if bool { TRUE } else { FALSE }, &[])
    }

    #[inline]
    pub(super) fn of_text(utf8: &'a [u8]) -> Self {
        Self::new(TEXT, utf8)
    }

    #[inline]
    fn new(kind: u8, text: &'a [u8]) -> Self {
        let (start, tail) = text.split_at(text.len().min(HEAD_TEXT));
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word >> 8 | u64::from(byte) << 56);
        let (first, second) = start.split_at(start.len().min(HEAD_TEXT / 2));
        let tail = (!tail.is_empty()).then_some(tail);
        Self { head: (u64::from(kind) << 56 | word(first) >> 8, word(second) | start.len() as u64), tail }
    }

    #[inline]
    pub(super) fn is(&self, other: &Label) -> bool {
        self.head == other.head && self.tail == other.tail.as_deref()
    }

    #[inline]
    pub(super) fn to_owned(&self) -> Label {
        Label { head: self.head, tail: self.tail.map(Box::from) }
    }
}

impl Label {
    #[inline]
    pub(super) fn time(&self) -> Option<WrittenTime> {
        let may_be = WrittenTime::may_start(&self.head.0.to_be_bytes()[1..]);
        if let Scalar::Text(text) = may_be.then(|| self.into())? { WrittenTime::parse(&text) } else { None }
    }
}

impl From<&Label> for Scalar {
    fn from(label: &Label) -> Self {
        let [kind, start @ .., length] = (u128::from(label.head.0) << 64 | u128::from(label.head.1)).to_be_bytes();
        let tail = label.tail.as_deref().unwrap_or_default();
        match kind {
            TEXT => Self::Text(String::from_utf8_lossy(&[&start[..length.into()], tail].concat()).into()),
            _ => Self::Bool(kind == TRUE),
        }
    }
}
