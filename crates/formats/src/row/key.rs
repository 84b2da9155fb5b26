//! The key columns of a row, as one value that is quick to hash and to compare.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::Cell;

/// The texts of the key columns, packed so that keys sort column by column, with null first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key(Packed);

/// A key that fits is always short, so equal keys have equal forms.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Packed {
    /// Padded with zeros, and with its length in the last byte. It is compared and hashed as one number.
    Short([u8; SHORT + 1]),
    Long(Vec<u8>),
}

const SHORT: usize = 15;
const NULL: u8 = 0;
const END_OF_TEXT: u8 = 1;
/// UTF-8 has no byte above 0xF4, so text can move up to make room for the two marks.
const TEXT_SHIFT: u8 = 2;

impl Key {
    /// Appends the next column.
    #[inline(always)]
    pub fn push(&mut self, column: Option<&str>) {
        let end = if column.is_some() { END_OF_TEXT } else { NULL };
        let text = column.unwrap_or_default().as_bytes();
        self.extend(text.len() + 1, text.iter().map(|byte| byte + TEXT_SHIFT).chain([end]));
    }

    /// Appends all the columns of another key.
    pub fn append(&mut self, other: &Self) {
        self.extend(other.as_bytes().len(), other.as_bytes().iter().copied());
    }

    #[inline(always)]
    fn extend(&mut self, count: usize, bytes: impl DoubleEndedIterator<Item = u8>) {
        let length = self.as_bytes().len();
        match &mut self.0 {
            Packed::Short(short) if length + count <= SHORT => {
                // Built in registers, because moving a key that was just written byte by byte stalls the processor.
                let added = bytes.rfold(0, |added, byte| added << 8 | u128::from(byte)) << (8 * length);
                *short = (u128::from_le_bytes(*short) + added + ((count as u128) << (8 * SHORT))).to_le_bytes();
            }
            Packed::Short(short) => self.0 = Packed::Long(short[..length].iter().copied().chain(bytes).collect()),
            Packed::Long(long) => long.extend(bytes),
        }
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Packed::Short(short) => &short[..usize::from(short[SHORT])],
            Packed::Long(long) => long,
        }
    }

    pub fn has_null(&self) -> bool {
        self.as_bytes().contains(&NULL)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.as_bytes().split_inclusive(|&byte| byte < TEXT_SHIFT).map(|column| match column {
            [text @ .., END_OF_TEXT] => {
                let bytes: SmallVec<[u8; 32]> = text.iter().map(|byte| byte - TEXT_SHIFT).collect();
                Cell::Text(CompactString::from_utf8_lossy(&bytes))
            }
            _ => Cell::Null,
        })
    }
}

/// The key of no columns.
impl Default for Key {
    #[inline]
    fn default() -> Self {
        Self(Packed::Short([0; SHORT + 1]))
    }
}

impl Ord for Key {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Packed::Short(own), Packed::Short(other)) => u128::from_be_bytes(*own).cmp(&u128::from_be_bytes(*other)),
            _ => self.as_bytes().cmp(other.as_bytes()),
        }
    }
}

impl PartialOrd for Key {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Key {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Packed::Short(short) => u128::from_le_bytes(*short).hash(state),
            Packed::Long(long) => long.hash(state),
        }
    }
}

/// As its bytes alone. This is part of the stored format.
impl Serialize for Key {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.as_bytes())
    }
}

impl<'de> Deserialize<'de> for Key {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (bytes, mut key) = (<&[u8]>::deserialize(deserializer)?, Self::default());
        key.extend(bytes.len(), bytes.iter().copied());
        Ok(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_of_any_length_sort_read_and_store_as_their_columns() {
        let texts = ["", "\0", "a", "é", "twelve bytes", "thirteen byte", "fourteen bytes", "fifteen bytes.."];
        let columns = || texts.map(Some).into_iter().chain([None]);
        let pairs = columns().flat_map(|first| columns().map(move |second| vec![first, second]));
        let all: Vec<_> = columns().map(|only| vec![only]).chain(pairs).chain([vec![]]).collect();
        let key_of = |columns: &[Option<&str>]| {
            let mut key = Key::default();
            columns.iter().for_each(|&column| key.push(column));
            key
        };
        for columns in &all {
            let key = key_of(columns);
            let cells = columns.iter().map(|column| column.map_or(Cell::Null, |text| Cell::Text(text.into())));
            assert!(key.cells().eq(cells), "{columns:?}");

            let stored = postcard::to_stdvec(&key).unwrap();
            assert_eq!(stored, [&[key.as_bytes().len() as u8], key.as_bytes()].concat());
            assert_eq!(postcard::from_bytes::<Key>(&stored).unwrap(), key);

            for others in &all {
                assert_eq!(key.cmp(&key_of(others)), columns.cmp(others), "{columns:?} against {others:?}");
                let mut joined = key.clone();
                joined.append(&key_of(others));
                assert_eq!(joined, key_of(&[&columns[..], others].concat()));
            }
        }
    }
}
