//! How far a job has read. It is stored for good: the order and the types of these fields never change.

use serde::{Deserialize, Serialize};

use super::TimeStyle;

/// Where the inputs stood at the end of a logical time. The default is the very start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Of that logical time.
    pub epoch: Option<i64>,
    /// One for each input, in the order in which the job opens them.
    pub inputs: Vec<Bookmark>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// Bad and late rows count too.
    pub rows: u64,
    pub(super) time_style: Option<TimeStyle>,
    /// The columns that the input first had, if the job depends on them.
    pub(super) columns: Vec<String>,
    pub(super) files: Vec<Taken>,
}

/// The start of a file, unpacked and decoded, up to the end of the last row taken from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Taken {
    pub length: u64,
    pub hash: [u8; 32],
    /// Of the first few bytes, if so many were taken. It rules out most other files without reading them.
    pub head_hash: Option<[u8; 32]>,
    /// Whether more rows were known to follow. Then this is no file of its own, and is forgotten once they are taken.
    pub is_midway: bool,
}

impl Position {
    pub fn bookmark(&self, input: usize) -> Bookmark {
        self.inputs.get(input).cloned().unwrap_or_default()
    }
}
