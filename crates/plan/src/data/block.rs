//! What a source hands to the engine: records that any worker can decode.

use serde::{Deserialize, Serialize};

use super::array::Array;
use super::batch::{Batch, Origin};
use super::cell::Cell;
use super::rows::Rows;

/// What a change event has in place of a large value that has not changed.
pub const UNAVAILABLE: &str = "__debezium_unavailable_value";

/// Whole records of one source and one logical time.
pub trait Block: Send + Sync {
    /// The rows, whose origins have this `number` as their block.
    fn decode(&self, number: u32) -> Decoded;

    /// What messages call the place that the records come from.
    fn file(&self) -> &str;

    /// The line on which a record starts.
    fn line(&self, record: u32) -> u64;

    /// A record as one line of JSON: an object, or a string of the raw text if it cannot be parsed.
    fn to_json(&self, record: u32) -> String;
}

/// Turns what a store of version 1 holds of a source's rows into what their cells are read as today.
pub trait Upgrade: Send + Sync {
    /// One of the leading keys, or a part of an upsert's identity.
    fn key(&self, cell: &Cell) -> Cell;

    /// The cells other than the leading keys and the event time.
    fn cells(&self, cells: &[Cell]) -> Vec<Cell>;
}

/// A block's rows, in order. A change event may give none, or two.
#[derive(Clone, Debug)]
pub struct Decoded {
    /// The source's columns. Under an upsert, a row with a negative weight is a delete, and its cells mean nothing.
    pub batch: Batch,
    /// Under an upsert, the key by which each row replaces another.
    pub identities: Rows,
    /// That of each row, if the source has versions.
    pub versions: Option<Array>,
    /// One for each row, if they are change events.
    pub stamps: Vec<Stamp>,
    /// The records that give no row, each with the column, the value, the cause and the mend.
    pub bad: Vec<(Origin, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Action {
    Create,
    /// An update, or a row of a snapshot.
    Put,
    Delete,
    /// Its identity is null but for the columns that name its table.
    Truncate,
}

/// What a change event says beside its row. This is part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    pub action: Action,
    /// Its transaction, and its place in the log. Both are 0 unless the database is PostgreSQL.
    pub transaction: u64,
    pub lsn: u64,
    /// A hash of the whole row, with the columns that the job does not read.
    pub image: u64,
}
