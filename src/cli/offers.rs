//! From rows that end in their identities to what an upsert takes.

use recant::differential_dataflow::VecCollection;
use recant::timely::dataflow::operators::core::OkErr;
use recant::timely::dataflow::operators::vec::Map;
use recant_formats::input::{Action, Live, Stamp};
use recant_formats::row::{Cell, Row};

type Rows<'s, D = Row> = VecCollection<'s, u64, D>;
pub type Identity = Vec<Cell>;
pub type Offers<'s> = Rows<'s, (Identity, u64, Option<Live>)>;

/// The last `width` cells of each row are its identity. A negative diff deletes.
pub fn offers(rows: Rows<'_>, width: usize) -> Offers<'_> {
    Rows::new(rows.inner.map(move |(mut row, time, diff)| {
        let (identity, number) = take_identity(&mut row, width);
        ((identity, number, (diff > 0).then(|| row.into())), time, 1)
    }))
}

/// The offers of change events, and their truncates.
pub fn event_offers(rows: Rows<'_>, width: usize) -> (Offers<'_>, Rows<'_, (u64, Identity)>) {
    let (offers, truncates) = rows.inner.ok_err(move |(mut row, time, _): (Row, _, _)| {
        let stamp = Stamp::pop(&mut row.1.1.cells);
        let (identity, number) = take_identity(&mut row, width);
        match stamp.action {
            Action::Truncate => Err(((number, identity), time, 1)),
            _ => Ok(((identity, number, Some(Live::stamped(row, stamp))), time, 1)),
        }
    });
    (Rows::new(offers), Rows::new(truncates))
}

/// Whether a `truncate` is of the table that has this identity.
pub fn covers(truncate: &Identity, identity: &Identity) -> bool {
    truncate.iter().zip(identity).all(|(part, own)| *part == Cell::Null || part == own)
}

/// With the row's sequence number.
fn take_identity((_, (_, values)): &mut Row, width: usize) -> (Identity, u64) {
    (values.cells.drain(values.cells.len() - width..).collect(), values.origin.into())
}
