//! What an event does to the row that has its key.
//!
//! Under a deferrable key, PostgreSQL lets two rows have one key until the transaction ends. `SET id = id + 1` then logs
//! the insert of a new row 2 before the delete of the old one, and that delete must spare the new row.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Action;
use super::partial::complete;
use crate::row::{Cell, Row};

/// What an event says beside its row. It travels as the row's last cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    pub action: Action,
    /// Its transaction, and its place in the log. Both are 0 unless the database is PostgreSQL.
    pub(super) transaction: u64,
    pub(super) lsn: u64,
    /// A hash of the whole row, with the columns that the job does not read.
    pub(super) image: u64,
}

impl Stamp {
    pub const CELLS: usize = 4;

    pub(in crate::input) fn cells(self) -> [Cell; Self::CELLS] {
        [self.action as u64, self.transaction, self.lsn, self.image].map(|number| Cell::Number(number.into()))
    }

    pub fn pop(cells: &mut SmallVec<[Cell; 2]>) -> Self {
        let mut pop = || if let Some(Cell::Number(number)) = cells.pop() { number.to_i128() } else { None };
        let [image, lsn, transaction, action] =
            [(); Self::CELLS].map(|()| pop().expect("every event has a stamp") as u64);
        let action = [Action::Create, Action::Put, Action::Delete, Action::Truncate][action as usize];
        Self { action, transaction, lsn, image }
    }
}

/// A key's row, or one that is offered in its place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Live {
    pub row: Row,
    past: Option<Box<Past>>,
}

/// This is part of the stored format.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Past {
    /// The event that is offered. Of a key's row: its insert, or the delete that spared it.
    stamp: Stamp,
    /// The rows that had the key when it was inserted, oldest first. They count only within that transaction.
    displaced: Vec<Row>,
}

impl From<Row> for Live {
    fn from(row: Row) -> Self {
        Self { row, past: None }
    }
}

impl Live {
    pub fn stamped(row: Row, stamp: Stamp) -> Self {
        let matters = stamp.action == Action::Delete || (stamp.action == Action::Create && stamp.transaction != 0);
        Self { row, past: matters.then(|| Box::new(Past { stamp, displaced: Vec::new() })) }
    }

    /// From a row, and the cell that [`Self::past`] gave for it.
    pub fn restored(row: Row, past: Option<Cell>) -> Self {
        let bytes = if let Some(Cell::Text(text)) = past { BASE64_STANDARD.decode(text.as_bytes()).ok() } else { None };
        Self { row, past: bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()) }
    }

    /// What has to be stored beside the row.
    pub fn past(&self) -> Option<Cell> {
        let bytes = postcard::to_stdvec(self.past.as_ref()?).expect("it is plain data");
        Some(Cell::Text(BASE64_STANDARD.encode(bytes).into()))
    }

    /// Turns what is `offered` into what the key then has. Returns false if it lacks a value that `old` cannot give.
    pub fn merge(offered: &mut Option<Self>, old: Option<&Self>) -> bool {
        let Some(new) = offered else { return true };
        match (new.past.as_ref().map(|past| past.stamp), old) {
            (Some(delete @ Stamp { action: Action::Delete, .. }), _) => {
                *offered = old.and_then(|old| old.survivor(delete));
                return true;
            }
            (Some(insert), Some(old)) => new.past = Some(old.displaced_by(insert)),
            (None, Some(old)) => new.past.clone_from(&old.past),
            (_, None) => {}
        }
        complete(&mut new.row, old.map(|old| &old.row))
    }

    fn displaced_by(&self, insert: Stamp) -> Box<Past> {
        let mut displaced = match self.past.as_ref().filter(|past| past.stamp.transaction == insert.transaction) {
            // The insert is being delivered again.
            Some(past) if insert.lsn <= past.stamp.lsn => return past.clone(),
            Some(past) => past.displaced.clone(),
            None => Vec::new(),
        };
        displaced.push(self.row.clone());
        Box::new(Past { stamp: insert, displaced })
    }

    fn survivor(&self, delete: Stamp) -> Option<Self> {
        let Past { stamp, displaced } = self.past.as_deref()?;
        let was_spared = stamp.action == Action::Delete;
        // Such a delete is followed by its tombstone, which names no transaction, and it may be delivered again.
        let is_again = delete.transaction == stamp.transaction && delete.lsn <= stamp.lsn;
        if was_spared && (delete.transaction == 0 || is_again) {
            return Some(self.clone());
        }
        let (row, displaced) = match &displaced[..] {
            _ if delete.transaction != stamp.transaction => return None,
            [] => return None,
            [older @ .., last] if delete.image == stamp.image => (last, older),
            [_, newer @ ..] => (&self.row, newer),
        };
        let past = Past { stamp: Stamp { image: stamp.image, ..delete }, displaced: displaced.to_vec() };
        Some(Self { row: row.clone(), past: Some(Box::new(past)) })
    }
}
