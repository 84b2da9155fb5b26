//! Rows that replace each other by their identities.

use recant_operators::{Rejection, UpsertLog};
use recant_plan::{Action, Cell, Decoded, Origin, Row, Stamp, UNAVAILABLE};
use timely::dataflow::operators::core::OkErr;
use timely::dataflow::operators::vec::{Filter, Map};

use super::late::is_late;
use super::snapshot::difference;
use super::{Admission, Findings};
use crate::checkpoint::{Cache, SOURCE_SHELF, Step, hash_of};
use crate::edge::{Batches, Changes, Traced, batched};
use crate::findings::Finding;
use crate::store::RowShape;
use crate::store::journals::{SourceJournals, time_of};
use crate::store::live::Live;

/// An identity, the place of the offer in its logical time, and the row, unless it is a plain delete.
type Offer = (Row, u64, Option<Live>);

impl<'s> Admission<'_, 's> {
    pub(super) fn upsert(&mut self, decoded: Changes<'s, Decoded>) -> Batches<'s> {
        let (shape, read_cache) = (self.shape.clone(), self.cache.clone().filter(Cache::is_read));
        let (mut offers, truncates) = offers(decoded, shape.time);
        if let Some(cache) = &read_cache {
            offers = cached_offers(cache, offers, truncates.clone(), shape.clone());
        } else if let Some(journals) = &self.journals {
            offers = offers.clone().concat(stored_offers(journals, offers));
        }
        let mut log = UpsertLog::new(offers);
        if self.source.rules.has_events {
            log = log.truncated_where(truncates, covers);
        }
        if self.source.rules.has_events || self.source.rules.version.is_some() {
            log = log.merged_by(Live::merge);
        }
        let windows = self.source.timing.windows.clone();
        let upserted = match self.watermark.clone() {
            Some(watermark) => self.expiring(log).upsert_by(&watermark, move |Live { row: (time, _), .. }, level| {
                windows.as_ref().map_or(is_late(*time, level), |windows| windows.is_late(*time, level))
            }),
            None => log.upsert(),
        };
        self.findings.push(findings(upserted.rejected));

        // The windows take the late changes too, for those of them that are open.
        let (mut table, has_watermark) = (upserted.rows.concat(upserted.withheld), self.watermark.is_some());
        if let Some(cache) = &self.cache {
            let (own, shape) =
                (if cache.is_read() { cache.only_at(table, Step::Upsert) } else { table }, shape.clone());
            table = cache.shelved(SOURCE_SHELF, own, move |(identity, live), diff, writer| {
                writer.push(hash_of(identity.as_ref(), 0), &(live.stored(identity, &shape), diff));
            });
        }
        if let Some(journals) = &self.journals {
            let (fresh, shape) = (journals.rows.fresh(table.clone()), shape.clone());
            journals.record_upserts(fresh.clone().map(move |(identity, live)| live.stored(&identity, &shape)));
            // A replay of the table would put late rows in sessions that never had them, and leave out rows that stayed.
            table = if has_watermark { fresh } else { table };
        }
        let rows = batched(table, shape.width, |batch, (_, live): &(Row, Live), diff| {
            if live.is_present() {
                batch.push(live.row.1.row.cells(), diff, live.row.1.origin);
            }
        });
        if has_watermark { self.trust(rows) } else { rows }
    }

    /// Lets the log and the store forget the keys that have expired, if any do.
    fn expiring(&self, log: UpsertLog<'s, u64, Row, Live>) -> UpsertLog<'s, u64, Row, Live> {
        let Some((lifetime, (_, cutoff))) = self.source.key_lifetime().ok().flatten().zip(self.cutoff()) else {
            return log;
        };
        if let Some((journals, time)) = self.journals.as_ref().zip(self.shape.stored_time()) {
            journals.upserts.forget_before(&cutoff, move |row| time_of(row, time).saturating_add(lifetime));
        }
        let windows = self.source.timing.windows.clone();
        log.expiring(move |Live { row: (time, _), .. }, level| {
            time.saturating_add(lifetime) < windows.as_ref().map_or(level, |windows| windows.first_open_start(level))
        })
    }
}

/// The offers, and the truncates. `time` is the column with the event time.
fn offers(decoded: Changes<'_, Decoded>, time: Option<usize>) -> (Changes<'_, Offer>, Changes<'_, (u64, Row)>) {
    let all = decoded.flat_map(move |Decoded { batch, identities, versions, stamps, .. }| {
        (0..batch.len()).map(move |index| {
            let (identity, origin, stamp) =
                (identities.get(index).0.to_row(), batch.origins[index], stamps.get(index).copied());
            let (is_insert, version) = (batch.weights[index] > 0, versions.as_ref().map(|all| all.cell(index)));
            let time = time.and_then(|time| batch.cell(time, index).integer()).unwrap_or(0);
            let live = match (stamp, version) {
                (Some(stamp), _) if stamp.action == Action::Truncate => return Err((origin.into(), identity)),
                // A database's own delete may lack the version, and comes in order.
                (Some(Stamp { action: Action::Delete, .. }), _) => {
                    Some(Live::new((0, Traced { row: Row::default(), origin }), stamp))
                }
                (_, Some(version)) => {
                    Some(Live::new((time, Traced::of(&batch, index)), stamp).with_version(version, !is_insert))
                }
                (_, None) => is_insert.then(|| Live::new((time, Traced::of(&batch, index)), stamp)),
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
fn stored_offers<'s>(journals: &SourceJournals<'s>, offers: Changes<'s, Offer>) -> Changes<'s, Offer> {
    let shape = journals.shape.clone();
    let stored = journals.upserts.replayed().flat_map(move |cells| restored(&cells, &shape));
    let Some((time, _)) = journals.snapshot else { return stored };
    let [new, old] = [offers, stored.clone()].map(|all| all.map(|(row, ..)| Traced { row, origin: Origin::NONE }));
    let gone = Changes::new(difference(new, old, time).inner.filter(|change| change.2 < 0)).negate();
    stored.concat(gone.map(|identity| (identity.row, Origin::NONE.into(), None)))
}

/// The `offers`, and before them the rows that a checkpoint has for their identities. It cannot serve a truncate.
fn cached_offers<'s>(
    cache: &Cache<'s>,
    offers: Changes<'s, Offer>,
    truncates: Changes<'s, (u64, Row)>,
    shape: RowShape,
) -> Changes<'s, Offer> {
    let shelves = cache.checkpoint.shelves.clone();
    let hashes = offers.clone().map(|(identity, ..)| hash_of(identity.as_ref(), 0));
    let hashes = hashes.concat(truncates.inspect(move |_| shelves.give_up()).map(|_| 0));
    let stored = cache.fetch::<(Vec<Cell>, isize)>(SOURCE_SHELF, hashes).inner;
    let stored = stored.flat_map(move |((cells, diff), time, _)| Some((restored(&cells, &shape)?, time, diff)));
    cache.delayed(offers, Step::Upsert).concat(Changes::new(stored))
}

fn restored(cells: &[Cell], shape: &RowShape) -> Option<Offer> {
    Live::restored(cells, shape).map(|(identity, live)| (identity, 0, Some(live)))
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
