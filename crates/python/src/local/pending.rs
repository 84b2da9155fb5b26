//! The changes to a view that nobody has taken yet.

use recant_plan::RowList;

/// Past so many more rows than were left the last time, the epochs are netted into the latest.
const MOST_GROWTH: usize = 1 << 20;

#[derive(Default)]
pub struct Pending {
    pub epochs: Vec<(u64, RowList)>,
    rows: usize,
    netted: usize,
}

impl Pending {
    pub fn push(&mut self, epoch: u64, changes: RowList) {
        self.rows += changes.len();
        self.epochs.extend((!changes.is_empty()).then_some((epoch, changes)));
        if self.rows > 2 * self.netted + MOST_GROWTH {
            let net = RowList::merged(self.epochs.drain(..).map(|(_, changes)| changes).collect());
            *self = Self { rows: net.len(), netted: net.len(), epochs: vec![(epoch, net)] };
        }
    }
}
