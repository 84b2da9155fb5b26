//! The key columns of a stored result.

use recant_plan::Cell;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

const NULL: u8 = 0;
const END_OF_TEXT: u8 = 1;
/// UTF-8 has no byte above 0xF4, so text can move up to make room for the two marks.
const TEXT_SHIFT: u8 = 2;

/// The texts of the columns, one after the other. Its bytes also seed `compare`, and place a session's rows on a process.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StoredKey(SmallVec<[u8; 16]>);

impl StoredKey {
    #[inline]
    pub fn push(&mut self, column: Option<&str>) {
        let (start, text) = (self.0.len(), column.unwrap_or_default());
        self.0.extend_from_slice(text.as_bytes());
        self.0[start..].iter_mut().for_each(|byte| *byte += TEXT_SHIFT);
        self.0.push(if column.is_some() { END_OF_TEXT } else { NULL });
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.0.split_inclusive(|&byte| byte < TEXT_SHIFT).map(|column| match column {
            [text @ .., END_OF_TEXT] => {
                let bytes: SmallVec<[u8; 32]> = text.iter().map(|byte| byte - TEXT_SHIFT).collect();
                Cell::from(&*String::from_utf8_lossy(&bytes))
            }
            _ => Cell::Null,
        })
    }
}

/// A cell that is neither text nor null goes by its JSON.
impl FromIterator<Cell> for StoredKey {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        let mut key = Self::default();
        for cell in cells {
            match cell {
                Cell::Null | Cell::Text(_) => key.push(cell.text()),
                other => key.push(Some(&other.json().to_string())),
            }
        }
        key
    }
}

impl Serialize for StoredKey {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for StoredKey {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(SmallVec::from_slice(bytes)))
    }
}

#[test]
fn a_key_is_stored_as_the_first_version_stored_it() {
    let cells = [Cell::from("a"), Cell::Null, Cell::from(""), Cell::from("é")];
    let stored = postcard::to_stdvec(&StoredKey::from_iter(cells.clone())).unwrap();
    assert_eq!(stored, [7, b'c', 1, 0, 1, 0xc5, 0xab, 1]);
    assert!(postcard::from_bytes::<StoredKey>(&stored).unwrap().cells().eq(cells));
}
