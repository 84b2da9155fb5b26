//! The store's bookmark. These types are part of the stored format.

use std::collections::BTreeMap;

use recant_connectors::{LastMessages, Offsets};
use recant_formats::input::TableName;
use serde::{Deserialize, Serialize};

use super::encoding::{decode, encode};
use recant_plan::Result;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    pub time: u64,
    /// The one that follows the rows. Finishing does not move it.
    pub watermark: Option<i64>,
    pub rows: u64,
    pub late_rows: u64,
    pub refused_rows: u64,
    /// What all the positive and all the negative diffs add up to.
    pub(super) weights: [u128; 2],
    pub offsets: Offsets,
    /// The last logical time that each sink has delivered.
    pub(super) delivered: BTreeMap<String, u64>,
    /// The last logical time that each feed has dropped.
    pub(super) dropped: [u64; 2],
    /// A bookmark of version 1 ends before this.
    pub origins: Origins,
}

/// What the stored rows and feeds came from, so that a change to it is noticed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Origins {
    pub last_messages: LastMessages,
    /// By the name of each source that has had change events.
    pub(super) tables: BTreeMap<String, Vec<TableName>>,
    pub(super) zone_rules: Option<String>,
    /// The first logical time whose results this version computed. A subscriber cannot go on from an earlier one.
    pub(super) first_time: u64,
}

impl Progress {
    pub(super) fn from_bookmark(bookmark: &[u8]) -> Result<Self> {
        if bookmark.is_empty() {
            return Ok(Self::default());
        }
        decode(bookmark).or_else(|_| {
            let mut first: Self = decode(&[bookmark, &encode(&Origins::default())].concat())?;
            first.origins.first_time = first.time + u64::from(first.time > 0);
            Ok(first)
        })
    }

    /// Whether the results may differ from what the feed of changes adds up to.
    pub(super) fn owes_result(&self) -> bool {
        self.time < self.origins.first_time
    }
}
