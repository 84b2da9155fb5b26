//! Rows as an operator keeps them when the plan knows their types. Integers take a few bytes, and no decimal digits.

mod integer;
pub mod layout;
pub mod writer;

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::num::NonZeroU64;

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

/// Bytes that compare as a [`Layout`](layout::Layout) sorts their rows, in words that compare without a call. No tuple of a layout begins
/// another, so whatever fills the last word up decides nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tuple<Words = [u64; 3], Head = [u64; 2]> {
    /// The last byte is 1. That leaves zero to mark the other form, so no room goes to a tag.
    Short(Words, NonZeroU64),
    Long(Head, ThinVec<u64>),
}

/// A [`Tuple`] of a few columns.
pub type Key = Tuple<[u64; 1], [u64; 0]>;

/// With so many words before the last of a short one, and so many before the tail of a long one.
pub type TupleOf<const N: usize, const H: usize> = Tuple<[u64; N], [u64; H]>;

impl<const N: usize, const H: usize> TupleOf<N, H> {
    /// The first two words.
    #[inline(always)]
    fn head(&self) -> u128 {
        let [first, second] = match self {
            Self::Short(words, last) => [words[0], words.get(1).copied().unwrap_or(last.get())],
            Self::Long(head, tail) => [0, 1].map(|at| *head.get(at).unwrap_or_else(|| &tail[at - H])),
        };
        u128::from(first) << 64 | u128::from(second)
    }

    #[inline(always)]
    fn words(&self) -> impl Iterator<Item = u64> {
        let (head, tail, last): (&[u64], &[u64], _) = match self {
            Self::Short(words, last) => (words, &[], Some(last.get())),
            Self::Long(head, tail) => (head, tail, None),
        };
        head.iter().chain(tail).copied().chain(last)
    }

    #[inline(always)]
    fn write_to(&self, out: &mut Vec<u8>) {
        match self {
            Self::Short(words, last) => {
                out.extend_from_slice(words.map(u64::to_be_bytes).as_flattened());
                out.extend_from_slice(&(last.get() - 1).to_be_bytes());
            }
            Self::Long(..) => self.words().for_each(|word| out.extend_from_slice(&word.to_be_bytes())),
        }
    }

    #[inline(never)]
    fn digest(&self) -> u64 {
        let mut state = FixedState::default().build_hasher();
        self.words().for_each(|word| state.write_u64(word));
        state.finish()
    }

    #[inline(never)]
    fn cmp_words(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Long(head, tail), Self::Long(other_head, other_tail)) => (head, tail).cmp(&(other_head, other_tail)),
            _ => self.words().cmp(other.words()),
        }
    }
}

impl<const N: usize, const H: usize> Ord for TupleOf<N, H> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Short(words, last), Self::Short(others, other_last)) => (words, last).cmp(&(others, other_last)),
            _ => self.cmp_words(other),
        }
    }
}

impl<const N: usize, const H: usize> PartialOrd for TupleOf<N, H> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<const N: usize, const H: usize> Hash for TupleOf<N, H> {
    #[inline(always)]
    fn hash<S: Hasher>(&self, state: &mut S) {
        // Both forms write as many words, so that the hasher stays in registers.
        let (words, last) = match self {
            Self::Short(words, last) => (*words, last.get()),
            Self::Long(..) => ([0; N], self.digest()),
        };
        words.into_iter().for_each(|word| state.write_u64(word));
        state.write_u64(last);
    }
}

#[test]
fn no_room_goes_to_a_tag() {
    assert_eq!([size_of::<Key>(), size_of::<Tuple>()], [16, 32]);
}
