//! The rows of a store of version 1, and what they become.

use std::collections::BTreeMap;

use recant_operators::Change;
use recant_plan::{Cell, Upgrade};
use smallvec::SmallVec;

use super::live::stored_form;
use super::{RowShape, StoredKey};

/// A source's row: its leading keys, its event time or 0, and its other cells.
pub type FirstRow = (StoredKey, (i64, SmallVec<[Cell; 2]>));

pub fn rows(held: Vec<Change<FirstRow>>, shape: &RowShape, upgrade: &dyn Upgrade) -> Vec<Change<Vec<Cell>>> {
    held.into_iter().map(|it| (cells(&it.payload, shape, upgrade), it.time, it.diff).into()).collect()
}

/// Of identities that turn out to be one, such as `41` and `41.0`, the row that came last stands.
pub fn upserts(
    held: Vec<Change<(Vec<Cell>, FirstRow)>>,
    shape: &RowShape,
    upgrade: &dyn Upgrade,
) -> Vec<Change<Vec<Cell>>> {
    let mut counts = BTreeMap::<_, (u64, isize)>::new();
    for Change { payload, time, diff } in held {
        let (last, count) = counts.entry(payload).or_default();
        (*last, *count) = (time, *count + diff);
    }
    let mut latest = BTreeMap::new();
    for ((identity, row), (time, _)) in counts.into_iter().filter(|(_, (_, count))| *count > 0) {
        let standing = latest.entry(Vec::from_iter(identity.iter().map(|cell| upgrade.key(cell)))).or_insert(None);
        *standing = standing.take().max(Some((time, cells(&row, shape, upgrade))));
    }
    let latest = latest.into_iter().filter_map(|(identity, standing)| Some((identity, standing?)));
    latest.map(|(identity, (time, row))| (stored_form(row, Default::default(), identity), time, 1).into()).collect()
}

fn cells((key, (time, others)): &FirstRow, shape: &RowShape, upgrade: &dyn Upgrade) -> Vec<Cell> {
    let mut cells: Vec<_> = key.cells().map(|cell| upgrade.key(&cell)).chain(upgrade.cells(others)).collect();
    shape.time.into_iter().for_each(|column| cells.insert(column.min(cells.len()), (*time).into()));
    cells.resize(shape.width, Cell::Null);
    cells
}
