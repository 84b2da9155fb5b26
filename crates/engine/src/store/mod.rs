//! What a store keeps of a job: its input, and the results of its closed windows. These types and the journals' names
//! are part of the stored format. Packed rows are not, and are never stored.

pub(crate) mod journals;
mod key;
pub(crate) mod live;
mod partial;
mod rows;
mod version_1;

use std::sync::Arc;

use recant_plan::Upgrade;

pub use key::StoredKey;
pub(crate) use rows::RowShape;
pub use rows::StoredResult;
pub use version_1::FirstRow;

use crate::findings::Weights;

/// What a [`Session`](crate::Session) must know of the store that its runner has.
#[derive(Clone, Default)]
pub struct Storage {
    /// One for each source of the plan.
    pub sources: Vec<StoredSource>,
    /// The [slots](StoredSource::slot) of the sources that only earlier jobs have read.
    pub idle_slots: Vec<usize>,
    /// Whether it may hold retractions that no source announces, from a snapshot or a mended row.
    pub has_corrections: bool,
    /// Those of all the rows that earlier runs have taken.
    pub weights: Weights,
    /// How long behind the watermark it keeps closed windows, if not for ever.
    pub retention: Option<i64>,
}

#[derive(Clone)]
pub struct StoredSource {
    /// The number in the names of its journals.
    pub slot: usize,
    /// The place of each of its columns in a stored row, unless they are stored as they come.
    pub places: Vec<usize>,
    pub upgrade: Arc<dyn Upgrade>,
    /// Whether this run's first logical time has the whole table.
    pub is_snapshot: bool,
}
