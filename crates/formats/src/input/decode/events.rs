//! From an event to the rows that are offered to the upsert.

use recant_plan::names::same_name;
use recant_plan::{Action, Cell, Origin, Stamp};

use super::grid::{FieldGrid, Listing};
use crate::input::debezium::{Event, Paths, TABLE_COLUMNS, hash};
use crate::input::layout::Layout;
use crate::input::value::Fields;

impl Event<'_> {
    /// Adds its row. An update that changes the identity adds a delete first.
    pub fn list<'a>(
        &'a self,
        layout: &Layout,
        paths: &Paths,
        origin: Origin,
        listing: &mut Listing,
        grid: &mut FieldGrid<'a>,
    ) -> Result<(), String> {
        let columns = &layout.columns;
        let (mut fields, mut stamp) = (self.fields(paths, columns.names.len())?, self.stamp);
        let mut add = |fields: &Fields<'a>, row: &'a str, stamp: Stamp| {
            listing.push(origin, matches!(stamp.action, Action::Delete | Action::Truncate));
            listing.stamps.push(stamp);
            grid.fields.extend_from_slice(fields);
            grid.documents.push(row.into());
        };
        if stamp.action == Action::Truncate {
            let names_table = |column: usize| TABLE_COLUMNS.iter().any(|own| same_name(own, &columns.names[column]));
            columns.identity.iter().filter(|&&column| !names_table(column)).for_each(|&column| fields[column] = "");
        }
        if let Some(before) = self.before.as_deref()
            && let Ok(old) = self.fields_of(before, paths, columns.names.len())
            && identity(&old, layout).is_some_and(|old| Some(old) != identity(&fields, layout))
        {
            add(&old, before, Stamp { action: Action::Delete, image: hash(before), ..stamp });
            stamp.action = Action::Create;
        }
        add(&fields, &self.row, stamp);
        Ok(())
    }
}

/// If the row has all of it.
fn identity(fields: &[&str], layout: &Layout) -> Option<Vec<Cell>> {
    let part = |&column: &usize| layout.read(fields, column, |value| Ok(layout.spelling.text(value))).ok();
    layout.columns.identity.iter().map(|column| part(column).filter(|cell| *cell != Cell::Null)).collect()
}
