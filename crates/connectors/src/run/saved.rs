//! What a run with `--state` saves beside its rows: how far it has read, and how far it has written.

use recant_formats::input::{Bookmark, FirstBookmark, Position};
use recant_formats::output::LogMark;
use serde::{Deserialize, Serialize};

use recant_plan::{Column, Error, Result, Type};

use super::post::Mail;

/// The first byte of a bookmark. One of version 1 has none, and begins with 0 or 1.
const VERSION: u8 = 2;

/// The store's bookmark. This is part of the stored format.
#[derive(Default, Serialize, Deserialize)]
pub struct Saved {
    pub position: Position,
    /// What all the positive and all the negative diffs add up to.
    pub weights: [u128; 2],
    /// The plan, without what says which rows retract.
    pub job: String,
    /// By their slots, the tables that this job or an earlier one has read.
    pub holdings: Vec<Holding>,
    /// Which inputs have upsert keys. Of several inputs, that depends on their headers.
    pub are_upserted: Vec<bool>,
    pub output: Option<LogMark>,
    pub rejects: Option<LogMark>,
    pub causes: Option<LogMark>,
    /// What the brokers may not have yet.
    pub mail: Mail,
    /// Whether the store may hold retractions that no flag of the job announces, from a snapshot or a mended row.
    pub has_corrections: bool,
    /// Whether a file or a process may be holding the watermark back.
    pub has_holds: bool,
    /// The fingerprint of the rules of `--timezone`.
    pub zone_rules: Option<String>,
    /// Whether the job began in a store of version 1, and so keeps the settings that were the defaults then.
    pub began_in_version_1: bool,
    /// Whether the results may differ from those that were emitted, so that the next change log begins with them all.
    pub owes_result: bool,
    /// The types that each input's columns first had. They stay, so that a retraction is printed as its row was.
    pub types: Vec<Vec<(String, Type)>>,
}

/// What a store has of one table.
#[derive(Serialize, Deserialize)]
pub struct Holding {
    pub name: String,
    /// A stored row has the `columns`, and then those that were `kept` as they were typed.
    pub columns: Vec<Column>,
    pub kept: Vec<String>,
    /// See [`Source::terms`](recant_plan::Source::terms).
    pub terms: String,
    /// Whether its rows may have had diffs, and whether those went unchecked.
    pub has_diff: bool,
    pub trusts_diffs: bool,
    /// Whether it lacks the rows of closed windows.
    pub forgets: bool,
    pub reading: Reading,
}

#[derive(Serialize, Deserialize)]
pub enum Reading {
    /// By the job's source with this index.
    By(usize),
    /// By none. These are its parts of [`Saved`] from when it last was.
    Left { bookmark: Bookmark, is_upserted: bool, types: Vec<(String, Type)> },
}

type Version1 = (Position<FirstBookmark>, [u128; 2], Vec<bool>, Option<LogMark>, Option<LogMark>);

impl Saved {
    pub fn from_bookmark(bookmark: &[u8]) -> Result<Self> {
        let saved = match bookmark {
            [] => Ok(Self::default()),
            [VERSION, saved @ ..] => postcard::from_bytes(saved),
            _ => postcard::from_bytes(bookmark).map(Self::from_version_1),
        };
        saved.map_err(|_| Error::Run("this state was not made by the command line".into()))
    }

    pub fn to_bookmark(&self) -> Vec<u8> {
        postcard::to_stdvec(&(VERSION, self)).expect("it is plain data")
    }

    fn from_version_1((position, weights, are_upserted, output, rejects): Version1) -> Self {
        let has_rows = position.epoch.is_some();
        Self {
            position: position.into(),
            weights,
            are_upserted,
            output,
            rejects,
            began_in_version_1: has_rows,
            owes_result: has_rows,
            ..Self::default()
        }
    }
}
