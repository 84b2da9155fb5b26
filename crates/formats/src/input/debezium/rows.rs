//! From an event to the rows that are offered to the upsert.

use super::tables::TABLE_COLUMNS;
use super::{Action, Event, Paths, Stamp, hash};
use crate::input::BadRow;
use crate::input::layout::Layout;
use crate::input::names::same_name;
use crate::row::{Cell, Key, Origin, Row, Values};

impl Event<'_> {
    /// Each row ends with its identity and its [`Stamp`]. A delete has no other cells, and a diff of -1. So has a
    /// truncate, whose identity is null but for the columns that name its table.
    ///
    /// An update that changes the identity gives a delete too, which is the first of the two.
    pub fn rows(
        &self,
        layout: &Layout,
        paths: &Paths,
        origin: Origin,
        number: u64,
    ) -> Result<impl Iterator<Item = (Row, isize)> + use<>, BadRow> {
        let (columns, bad) = (&layout.columns, |reason| BadRow { origin, reason });
        let fields = self.fields(paths, columns.names.len()).map_err(bad)?;
        let (row, diff) = match self.stamp.action {
            Action::Create | Action::Put => layout.row::<true>(&self.row, &fields, origin, number)?,
            Action::Delete => layout.delete(&fields, origin)?,
            Action::Truncate => {
                let part =
                    |&column: &usize| match TABLE_COLUMNS.iter().any(|own| same_name(own, &columns.names[column])) {
                        true => layout.read(&fields, column, |value| Ok(layout.spelling.text(value))),
                        false => Ok(Cell::Null),
                    };
                let cells = columns.identity.iter().map(part).collect::<Result<_, _>>().map_err(bad)?;
                ((Key::default(), (0, Values { cells, origin })), -1)
            }
        };
        let (moved, stamp) = match self.old_identity(layout, paths, origin) {
            Some((old, image)) if !row.1.1.cells.ends_with(&old.1.1.cells) => {
                let delete = Stamp { action: Action::Delete, image, ..self.stamp };
                (Some((stamped(old, delete), -1)), Stamp { action: Action::Create, ..self.stamp })
            }
            _ => (None, self.stamp),
        };
        Ok(moved.into_iter().chain([(stamped(row, stamp), diff)]))
    }

    /// The delete of the row before an update, and that row's hash, if the event has its identity.
    fn old_identity(&self, layout: &Layout, paths: &Paths, origin: Origin) -> Option<(Row, u64)> {
        let before = self.before.as_deref()?;
        let fields = self.fields_of(before, paths, layout.columns.names.len()).ok()?;
        Some((layout.delete(&fields, origin).ok()?.0, hash(before)))
    }
}

fn stamped(mut row: Row, stamp: Stamp) -> Row {
    row.1.1.cells.extend(stamp.cells());
    row
}
