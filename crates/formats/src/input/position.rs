//! How far a job has read. These types are stored: a change to their fields needs a new version of the store.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::debezium::TableName;
use super::file_name::FileName;
use recant_plan::TimeStyle;

/// Where the inputs stood at the end of a logical time. The default is the very start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position<B = Bookmark> {
    /// The epoch of that logical time.
    pub epoch: Option<i64>,
    /// One for each input, in the order in which the job opens them.
    pub inputs: Vec<B>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// Bad and late rows count too.
    pub rows: u64,
    pub(super) time_style: Option<TimeStyle>,
    /// The columns that the input first had, if the job depends on them.
    pub(super) columns: Vec<String>,
    /// The job's columns that none of its rows has had.
    pub(super) lacking: Vec<String>,
    pub(super) files: Vec<KnownFile>,
    /// The tables whose change events it has had.
    pub(super) tables: Vec<TableName>,
    /// When its files were first followed.
    pub(super) followed_since: Option<SystemTime>,
    /// Where it stands in a database or a topic, in that connector's own form.
    pub in_stream: Vec<u8>,
}

/// A [`Bookmark`] in a store of version 1.
pub type FirstBookmark = (u64, Option<TimeStyle>, Vec<String>, Vec<Taken>);

/// The start of a file, unpacked and decoded, up to the end of the last row taken from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taken {
    pub(super) length: u64,
    pub(super) hash: [u8; 32],
    /// The hash of the first few bytes, if so many were taken. It rules out most other files without reading them.
    pub(super) head_hash: Option<[u8; 32]>,
    /// Whether more rows were known to follow. Then this is no file of its own, and is forgotten once they are taken.
    pub(super) is_midway: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownFile {
    pub(super) taken: Taken,
    /// A store of version 1 has no names.
    pub(super) name: Option<FileName>,
    pub(super) status: Status,
    /// The number of the last row among those of the input, if no line break had ended it.
    pub(super) unfinished_row: Option<u64>,
}

/// What a known file's name still says about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Status {
    /// It was there when that name was last read.
    #[default]
    Current,
    /// It has also been seen under a rotated name, so a new file may take its place.
    Rotated,
    /// The name has held other bytes since.
    Replaced,
    /// The name has held other bytes since, and these are about to be read under a rotated name.
    Moved,
}

impl Bookmark {
    pub fn of_stream(rows: u64, in_stream: Vec<u8>) -> Self {
        Self { rows, in_stream, ..Self::default() }
    }
}

impl Position {
    pub fn bookmark(&self, input: usize) -> Bookmark {
        self.inputs.get(input).cloned().unwrap_or_default()
    }

    /// Whether a file's last row may yet have to be corrected.
    pub fn has_unfinished_row(&self) -> bool {
        self.inputs.iter().flat_map(|input| &input.files).any(|file| file.unfinished_row.is_some())
    }
}

/// From a store of version 1, which does not say whether a file's last row was whole.
impl From<Position<FirstBookmark>> for Position {
    fn from(Position { epoch, inputs }: Position<FirstBookmark>) -> Self {
        let bookmark = |(rows, time_style, columns, files): FirstBookmark| {
            let mut files: Vec<_> =
                files.into_iter().map(|taken| KnownFile { taken, ..KnownFile::default() }).collect();
            files.last_mut().into_iter().for_each(|last| last.unfinished_row = rows.checked_sub(1));
            Bookmark { rows, time_style, columns, files, ..Bookmark::default() }
        };
        Self { epoch, inputs: inputs.into_iter().map(bookmark).collect() }
    }
}
