//! Rows that replace each other by their identities.

use recant_operators::{Rejection, UpsertLog};
use recant_plan::{Action, Cell, Decoded, Origin, Row, UNAVAILABLE};
use timely::dataflow::operators::core::OkErr;
use timely::dataflow::operators::vec::{Filter, Map};

use super::late::is_late;
use super::live::Live;
use super::snapshot::difference;
use super::{Admission, Findings};
use crate::edge::{Batches, Changes, Traced, batched};
use crate::findings::Finding;
use crate::store::RowShape;
use crate::store::journals::SourceJournals;

/// An identity, the place of the offer in its logical time, and the row, unless it is a plain delete.
type Offer = (Row, u64, Option<Live>);

impl<'s> Admission<'_, 's> {
    pub(super) fn upsert(&mut self, decoded: Changes<'s, Decoded>) -> Batches<'s> {
        let (shape, width) = (self.shape, self.source.identity().len());
        let (mut offers, truncates) = offers(decoded, shape.time);
        if let Some(journals) = self.own_journals() {
            offers = offers.clone().concat(stored_offers(journals, offers, shape, width));
        }
        let mut log = UpsertLog::new(offers);
        if self.source.rules.has_events {
            log = log.truncated_where(truncates, covers).merged_by(Live::merge);
        }
        let windows = self.source.timing.windows.clone();
        let upserted = match &self.watermark {
            Some(watermark) => log.upsert_by(watermark, move |Live { row: (time, _), .. }, level| {
                windows.as_ref().map_or(is_late(*time, level), |windows| windows.is_late(*time, level))
            }),
            None => log.upsert(),
        };
        self.findings.push(findings(upserted.rejected));

        // The windows take the late changes too, for those of them that are open.
        let (mut table, has_watermark) = (upserted.rows.concat(upserted.withheld), self.watermark.is_some());
        if let Some(journals) = self.own_journals() {
            journals.upserts.record(table.clone().map(move |(identity, live)| {
                (identity.cells().chain(live.past()).collect(), shape.store(live.row.1.row.cells()))
            }));
            // A replay of the table would put late rows in sessions that never had them, and leave out rows that stayed.
            table = if has_watermark { journals.rows.fresh(table) } else { table };
        }
        let rows = batched(table, shape.width, |batch, (_, Live { row: (_, traced), .. }), diff| {
            batch.push(traced.row.cells(), diff, traced.origin);
        });
        if has_watermark { self.trust(rows) } else { rows }
    }
}

/// The offers, and the truncates. `time` is the column with the event time.
fn offers(decoded: Changes<'_, Decoded>, time: Option<usize>) -> (Changes<'_, Offer>, Changes<'_, (u64, Row)>) {
    let all = decoded.flat_map(move |Decoded { batch, identities, stamps, .. }| {
        (0..batch.len()).map(move |index| {
            let (identity, origin, stamp) =
                (identities.get(index).0.to_row(), batch.origins[index], stamps.get(index).copied());
            let live = match (batch.weights[index] > 0, stamp) {
                (_, Some(stamp)) if stamp.action == Action::Truncate => return Err((origin.into(), identity)),
                (true, _) => {
                    let time = time.and_then(|time| batch.cell(time, index).integer());
                    Some(Live::new((time.unwrap_or(0), Traced::of(&batch, index)), stamp))
                }
                (false, _) => stamp.map(|_| Live::new((0, Traced { row: Row::default(), origin }), stamp)),
            };
            Ok((identity, origin.into(), live))
        })
    });
    let (offers, truncates) = all.inner.ok_err(|(change, time, diff)| match change {
        Ok(offer) => Ok((offer, time, diff)),
        Err(truncate) => Err((truncate, time, diff)),
    });
    (Changes::new(offers), Changes::new(truncates))
}

/// The stored rows, and if this run has a snapshot, deletes of those whose identities are not among its `offers`.
///
/// An identity has `width` cells. It is stored with one more if its row has a past.
fn stored_offers<'s>(
    journals: &SourceJournals<'s>,
    offers: Changes<'s, Offer>,
    shape: RowShape,
    width: usize,
) -> Changes<'s, Offer> {
    let stored = journals.upserts.replayed().map(move |(identity, row)| {
        let traced = Traced { row: shape.cells(&row).collect(), origin: Origin::NONE };
        (identity.iter().take(width).collect(), 0, Some(Live::restored((row.1.0, traced), identity.get(width))))
    });
    let Some(time) = journals.snapshot_time else { return stored };
    let [new, old] = [offers, stored.clone()].map(|all| all.map(|(row, ..)| Traced { row, origin: Origin::NONE }));
    let gone = Changes::new(difference(new, old, time).inner.filter(|change| change.2 < 0)).negate();
    stored.concat(gone.map(|identity| (identity.row, Origin::NONE.into(), None)))
}

/// Whether a `truncate` is of the table that has this identity.
fn covers(truncate: &Row, identity: &Row) -> bool {
    truncate.cells().zip(identity.cells()).all(|(part, own)| part == Cell::Null || part == own)
}

fn findings(rejected: Changes<'_, (Offer, Rejection)>) -> Findings<'_> {
    Changes::new(rejected.inner.map(|(((_, number, _), why), time, diff)| {
        let finding = match why {
            _ if diff < 0 => Finding::ReplacesLateRow,
            Rejection::Incomplete => Finding::Bad(format!(
                "a value is {UNAVAILABLE}, and no earlier row of this key has it; start from a snapshot, or set REPLICA \
                 IDENTITY FULL on the table"
            )),
            _ => Finding::Rejected(why),
        };
        ((number.into(), finding), time, 1)
    }))
}
