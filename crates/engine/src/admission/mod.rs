//! From a source's blocks to its changes: decoding, the watermark, upserts or the check on retractions, and the store.

mod check;
mod decode;
mod fingerprint;
mod late;
mod marks;
mod snapshot;
mod upsert;

use differential_dataflow::collection::concatenate;
use recant_operators::Rejection;
use recant_operators::kernel::WatermarkNews;
use recant_plan::{Batch, Origin, Plan, Source, Stride};

pub use decode::Parcel;

use crate::checkpoint::Cache;
use crate::edge::{Batches, Changes, Level, unbatched};
use crate::findings::Finding;
use crate::store::RowShape;
use crate::store::journals::SourceJournals;
use decode::Offered;
use late::split_late;

pub type Findings<'s> = Changes<'s, (Origin, Finding)>;

/// The feeds of a source, such as files or partitions, as [`held_by_slowest`](Level::held_by_slowest) takes them.
#[derive(Clone)]
pub struct Holds<'s> {
    pub open: Changes<'s, (u64, i64)>,
    pub times: Changes<'s, (u64, i64)>,
}

/// One source, while its part of the dataflow is built.
pub struct Admission<'a, 's> {
    source: &'a Source,
    shape: RowShape,
    /// How many of its columns the plan sees.
    shown: usize,
    /// Of the windows above it.
    stride: Option<Stride>,
    journals: Option<&'a mut SourceJournals<'s>>,
    /// If a checkpoint is to have what it keeps.
    cache: Option<Cache<'s>>,
    findings: &'a mut Vec<Findings<'s>>,
    /// The one that follows its rows.
    watermark: Option<Level<'s>>,
}

impl<'a, 's> Admission<'a, 's> {
    pub fn new(
        plan: &'a Plan,
        stride: Option<Stride>,
        journals: Option<&'a mut SourceJournals<'s>>,
        cache: Option<Cache<'s>>,
        findings: &'a mut Vec<Findings<'s>>,
    ) -> Self {
        let shape = journals.as_ref().map_or_else(|| RowShape::of(plan, &[]), |journals| journals.shape.clone());
        let (source, shown) = (plan.sources()[0], plan.schema().fields.len());
        Self { source, shape, shown, stride, journals, cache, findings, watermark: None }
    }

    /// The changes that reach the plan, and their watermark.
    pub fn admit(mut self, parcels: Changes<'s, Parcel>, holds: Option<Holds<'s>>) -> (Batches<'s>, Option<Level<'s>>) {
        let (mut batches, offered, findings) = decode::decoded(parcels);
        self.findings.push(findings);
        if self.source.is_append_only {
            batches = self.refuse_retractions(batches);
        }
        self.follow(offered.clone(), batches.clone(), holds);
        let admitted = match self.source.identity() {
            [_, ..] => self.upsert(offered.map(|(_, decoded)| decoded)),
            [] if self.source.is_checked() => self.check(self.changes(batches)),
            [] => self.trust(self.changes(batches)),
        };
        let shown = Vec::from_iter(0..self.shown);
        (
            if self.shown < self.shape.width { admitted.map(move |it| it.project(&shown)) } else { admitted },
            self.watermark,
        )
    }

    /// The column with the event time, and the watermark below which a change reaches no window.
    fn cutoff(&self) -> Option<(usize, Level<'s>)> {
        let (time, watermark) = self.shape.time.zip(self.watermark.as_ref())?;
        let windows = self.source.timing.windows.as_ref();
        Some((time, windows.map_or_else(|| watermark.clone(), |windows| windows.earliest_open(watermark))))
    }

    /// The operators would let a retraction cancel a row of its own logical time, and so of its own batch.
    fn refuse_retractions(&mut self, batches: Batches<'s>) -> Batches<'s> {
        let retractions = batches.clone().map(|batch| batch.masked(|_, weight| weight < 0));
        self.findings.push(refuse_all(retractions, |_, _| Rejection::Retraction));
        self.journals.iter_mut().for_each(|journals| journals.is_ordered = true);
        batches.map(|batch| batch.masked(|_, weight| weight > 0))
    }

    /// Derives the watermark, if the source has one, from its rows as they were read.
    fn follow(&mut self, offered: Offered<'s>, batches: Batches<'s>, holds: Option<Holds<'s>>) {
        let Some((time, lateness)) = self.shape.time.zip(self.source.timing.lateness.as_ref()) else { return };
        let scope = offered.scope();
        let cancels = self.source.has_diff() && self.source.can_retract();
        let journals = self.journals.as_ref().and_then(|journals| journals.watermark.as_ref());
        let workers = scope.peers();
        let earlier =
            journals.map(|(levels, _)| levels.replayed().flat_map(move |it| WatermarkNews::of_earlier(it, workers)));
        let news = earlier.into_iter().fold(marks::of_rows(batches, time, lateness, cancels), Changes::concat);
        let (mut watermark, state) = Level::from_news(news, lateness);
        journals.into_iter().for_each(|(levels, _)| levels.record(state.clone()));

        // An earlier run may have had holds, even if this one has none.
        if holds.is_some() || journals.is_some() {
            let (open, times) = holds.map(|holds| (holds.open, holds.times)).unzip();
            let times = marks::of_feeds(offered, time, lateness).concatenate(times);
            let earlier = concatenate(scope, journals.map(|(_, holds)| holds.replayed()));
            let state;
            (watermark, state) = watermark.held_by_slowest(lateness, concatenate(scope, open), times, earlier);
            journals.into_iter().for_each(|(_, holds)| holds.record(state.clone()));
        }
        let open = self.source.timing.barrier.iter().flat_map(|barrier| &barrier.windows);
        self.watermark = open.map(|windows| windows.earliest_open(&watermark)).reduce(Level::min).or(Some(watermark));
    }

    /// The changes that `rows` stand for: themselves, or how they differ from the stored rows if they are a snapshot.
    ///
    /// The store may have forgotten the rows below the cutoff. Those are compared with the last snapshot instead, so that
    /// only the ones that have changed are late.
    fn changes(&self, rows: Batches<'s>) -> Batches<'s> {
        let Some(journals) = &self.journals else { return rows };
        let Some(((time, table), stored)) = journals.snapshot.clone().zip(journals.stored.clone()) else { return rows };
        let difference = |new, old| snapshot::difference_of_batches(new, old, self.shape.width, time);
        let Some((column, cutoff)) = self.cutoff() else { return difference(rows, stored) };
        journals.record_snapshot(difference(rows.clone(), table.clone()));
        let [stored, table] = [stored, table].map(|rows| split_late(rows.delay(move |_| time), column, &cutoff));
        difference(rows, stored.0.concat(table.1))
    }

    /// Without a barrier, the windows themselves report the late rows. Those that reach none are only kept out of the store.
    fn trust(&mut self, rows: Batches<'s>) -> Batches<'s> {
        let has_barrier = self.source.timing.barrier.is_some();
        if self.journals.is_none() && !has_barrier {
            return rows;
        }
        let (on_time, late) = self.cutoff().map(|(time, cutoff)| split_late(rows.clone(), time, &cutoff)).unzip();
        let on_time = on_time.unwrap_or_else(|| rows.clone());
        // An upsert has reported its own.
        let late = late.filter(|_| has_barrier && self.source.identity().is_empty());
        self.findings.extend(late.map(|late| refuse_all(late, |_, _| Rejection::Late)));
        self.record(on_time.clone());
        self.with_stored(if has_barrier { on_time } else { rows })
    }

    /// A change that is late for only some of its windows passes, and the windows report it.
    fn check(&mut self, rows: Batches<'s>) -> Batches<'s> {
        let (mut rows, cutoff) = (self.with_stored(rows), self.cutoff());
        if let Some((time, cutoff)) = cutoff.clone() {
            let (late, windows);
            ((rows, late), windows) = (split_late(rows, time, &cutoff), self.source.timing.windows.clone());
            self.findings.push(refuse_all(late, move |batch, index| {
                let time = batch.cell(time, index).integer().unwrap_or(0);
                let is_between = windows.as_ref().is_some_and(|windows| !windows.contains(time));
                if is_between { Rejection::BetweenWindows } else { Rejection::Late }
            }));
        }
        // Stretches are dropped as the cutoff passes, so the source's own event time comes first.
        let overlap = self.source.timing.windows.as_ref().map_or(1, |windows| windows.overlap().cast_signed());
        let own = self.shape.time.zip(self.source.timing.length);
        let span = own.map(|(time, length)| Stride { time, length: length / overlap }).or(self.stride);
        let cutoff = cutoff.map(|(_, cutoff)| cutoff);
        let (admitted, findings) = check::checked(rows, span, cutoff, self.cache.as_ref());
        self.findings.push(findings);
        self.record(admitted.clone());
        admitted
    }

    fn with_stored(&self, rows: Batches<'s>) -> Batches<'s> {
        self.journals.iter().flat_map(|journals| journals.stored.clone()).fold(rows, Batches::concat)
    }

    fn record(&mut self, admitted: Batches<'s>) {
        self.journals.iter_mut().for_each(|journals| journals.admitted = Some(admitted.clone()));
    }
}

/// Reports all these rows, which reach no result.
fn refuse_all<'s>(batches: Batches<'s>, why: impl Fn(&Batch, usize) -> Rejection + 'static) -> Findings<'s> {
    unbatched(batches, move |batch, index| {
        [Finding::Rejected(why(batch, index)), Finding::Unweighed].map(|finding| (batch.origins[index], finding))
    })
}
