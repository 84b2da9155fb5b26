//! What an event does to the row that has its key.
//!
//! Under a deferrable key, PostgreSQL lets two rows have one key until the transaction ends. `SET id = id + 1` then logs
//! the insert of a new row 2 before the delete of the old one, and that delete must spare the new row.

use base64::prelude::{BASE64_STANDARD, Engine};
use recant_plan::{Action, Cell, Origin, Stamp};
use serde::{Deserialize, Serialize};

use super::partial::complete;
use crate::edge::Traced;

/// A key's row, or one that is offered in its place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Live {
    pub row: Timed,
    past: Option<Box<Past>>,
}

/// A row with its event time, or with 0.
pub type Timed = (i64, Traced);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Past {
    /// The event that is offered. Of a key's row: its insert, or the delete that spared it.
    stamp: Stamp,
    /// The rows that had the key when it was inserted, oldest first. They count only within that transaction.
    displaced: Vec<Timed>,
}

/// A [`Past`] in the stored format.
type StoredPast = (Stamp, Vec<(i64, Vec<Cell>)>);

impl Live {
    /// With the stamp of its change event, if it is one.
    pub fn new(row: Timed, stamp: Option<Stamp>) -> Self {
        let matters = |it: &Stamp| it.action == Action::Delete || (it.action == Action::Create && it.transaction != 0);
        Self { row, past: stamp.filter(matters).map(|stamp| Box::new(Past { stamp, displaced: Vec::new() })) }
    }

    /// From a row, and the cell that [`Self::past`] gave for it.
    pub fn restored(row: Timed, past: Option<&Cell>) -> Self {
        let restore = |cell: &Cell| {
            let (stamp, rows): StoredPast = postcard::from_bytes(&BASE64_STANDARD.decode(cell.text()?).ok()?).ok()?;
            let timed = |(time, cells)| (time, Traced { row: Vec::into_iter(cells).collect(), origin: Origin::NONE });
            Some(Box::new(Past { stamp, displaced: rows.into_iter().map(timed).collect() }))
        };
        Self { row, past: past.and_then(restore) }
    }

    /// What has to be stored beside the row.
    pub fn past(&self) -> Option<Cell> {
        let Past { stamp, displaced } = self.past.as_deref()?;
        let past: StoredPast = (*stamp, displaced.iter().map(|(time, it)| (*time, it.row.cells().collect())).collect());
        Some(Cell::from(&*BASE64_STANDARD.encode(postcard::to_stdvec(&past).expect("it is plain data"))))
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
        complete(&mut new.row.1.row, old.map(|old| &old.row.1.row))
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
