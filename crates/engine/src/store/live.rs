//! The row that an upsert keeps for a key, and what the next one does to it.
//!
//! Under a deferrable key, PostgreSQL lets two rows have one key until the transaction ends. `SET id = id + 1` then logs
//! the insert of a new row 2 before the delete of the old one, and that delete must spare the new row.

use base64::prelude::{BASE64_STANDARD, Engine};
use recant_plan::{Action, Cell, Origin, Row, Stamp};
use serde::{Deserialize, Serialize};

use super::RowShape;
use super::partial::complete;
use crate::edge::Traced;

/// A key's row, or one that is offered in its place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Live {
    pub row: Timed,
    past: Option<Box<Past>>,
    version: Option<Box<Version>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Version {
    rank: Cell,
    /// Whether the key has no row, and is kept only so that an older one does not bring it back.
    is_deleted: bool,
}

/// What is stored of a key beside its row and its identity.
#[derive(Default)]
pub struct Marks {
    past: Option<Cell>,
    version: Option<Version>,
}

/// This is part of the stored format.
pub fn stored_form(
    row: Vec<Cell>,
    Marks { past, version }: Marks,
    identity: impl IntoIterator<Item = Cell>,
) -> Vec<Cell> {
    let (rank, is_deleted) = version.map(|version| (version.rank, Cell::from(i64::from(version.is_deleted)))).unzip();
    row.into_iter().chain([past, rank, is_deleted].map(|cell| cell.unwrap_or(Cell::Null))).chain(identity).collect()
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
        let past = stamp.filter(matters).map(|stamp| Box::new(Past { stamp, displaced: Vec::new() }));
        Self { row, past, version: None }
    }

    pub fn with_version(self, rank: Cell, is_deleted: bool) -> Self {
        Self { version: Some(Box::new(Version { rank, is_deleted })), ..self }
    }

    /// Whether the key has a row, and not only the version that deleted it.
    pub fn is_present(&self) -> bool {
        !self.version.as_ref().is_some_and(|version| version.is_deleted)
    }

    pub fn stored(&self, identity: &Row, shape: &RowShape) -> Vec<Cell> {
        let past = self.past.as_deref().map(|Past { stamp, displaced }| {
            let past: StoredPast =
                (*stamp, displaced.iter().map(|(time, it)| (*time, shape.stored(&it.row))).collect());
            Cell::from(&*BASE64_STANDARD.encode(postcard::to_stdvec(&past).expect("it is plain data")))
        });
        stored_form(
            shape.stored(&self.row.1.row),
            Marks { past, version: self.version.as_deref().cloned() },
            identity.cells(),
        )
    }

    /// With its identity, from what [`Self::stored`] gave.
    pub fn restored(cells: &[Cell], shape: &RowShape) -> Option<(Row, Self)> {
        let (row, [past, rank, is_deleted, identity @ ..]) = cells.split_at_checked(shape.columns.len())? else {
            return None;
        };
        let traced = |cells: &[Cell]| Traced { row: shape.restored(cells), origin: Origin::NONE };
        let past = past.text().and_then(|text| {
            let (stamp, rows): StoredPast = postcard::from_bytes(&BASE64_STANDARD.decode(text).ok()?).ok()?;
            Some(Box::new(Past { stamp, displaced: rows.iter().map(|(time, cells)| (*time, traced(cells))).collect() }))
        });
        let version = is_deleted.integer().map(|flag| Box::new(Version { rank: rank.clone(), is_deleted: flag == 1 }));
        let time = shape.stored_time().and_then(|time| row[time].integer()).unwrap_or(0);
        Some((identity.iter().collect(), Self { row: (time, traced(row)), past, version }))
    }

    /// Turns what is `offered` into what the key then has. Returns false if it lacks a value that `old` cannot give.
    pub fn merge(offered: &mut Option<Self>, old: Option<&Self>) -> bool {
        let Some(new) = offered else { return true };
        if let Some((version, old)) = new.version.as_deref().zip(old) {
            let is_older = old.version.as_ref().is_some_and(|own| version.rank < own.rank);
            match (is_older, version.is_deleted) {
                (true, _) => *new = old.clone(),
                // It is late, and expires, with the row that it deletes.
                (_, true) => new.row = (old.row.0, Traced { row: old.row.1.row.clone(), origin: new.row.1.origin }),
                _ => {}
            }
            if is_older {
                return true;
            }
        }
        if !new.is_present() {
            return true;
        }
        match (new.past.as_ref().map(|past| past.stamp), old) {
            (Some(delete @ Stamp { action: Action::Delete, .. }), _) => {
                *offered = old.and_then(|old| old.survivor(delete));
                return true;
            }
            (Some(insert), Some(old)) => new.past = Some(old.displaced_by(insert)),
            (None, Some(old)) => new.past.clone_from(&old.past),
            (_, None) => {}
        }
        complete(&mut new.row.1.row, old.filter(|old| old.is_present()).map(|old| &old.row.1.row))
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
        Some(Self { row: row.clone(), past: Some(Box::new(past)), version: self.version.clone() })
    }
}
