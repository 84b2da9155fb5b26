//! A table that is kept up to date by its changes.

use super::RowList;

/// Adds changes up.
#[derive(Default)]
pub struct Tally {
    /// Each is sorted, and less than half as long as the one before.
    runs: Vec<RowList>,
}

impl Tally {
    pub fn add(&mut self, mut changes: RowList) {
        while let Some(last) = self.runs.pop_if(|last| last.len() <= 2 * changes.len()) {
            changes = RowList::merged(vec![last, changes]);
        }
        self.runs.push(changes);
    }

    /// The sum so far, sorted.
    pub fn total(&mut self) -> &mut RowList {
        let total = RowList::merged(std::mem::take(&mut self.runs));
        self.runs.push_mut(total)
    }
}
