//! The first steps of a job's dataflow: applying upserts, checking retractions, and gathering what is turned away.

use std::hash::{Hash, Hasher};

use recant::differential_dataflow::collection::concatenate;
use recant::differential_dataflow::{AsCollection, VecCollection};
use recant::prelude::*;
use recant::timely::dataflow::operators::core::OkErr;
use recant::timely::dataflow::operators::vec::Map;
use recant::{UpsertLog, Windows};
use recant_formats::input::{Live, Outline, Stamp, UNAVAILABLE};
use recant_formats::row::{Origin, Record, Row, Values};
use serde::{Deserialize, Serialize};

use super::args::RunArgs;
use super::journals::{Expiry, InputJournals, Journals, Sources};
use super::offers::{Identity, Offers, covers, event_offers, offers};
use super::ties::Ties;

pub type Rows<'s, D = Row> = VecCollection<'s, u64, D>;

/// Something to report about a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Finding {
    /// What the positive and the negative diffs add up to: with a diff of 1, those of the block that ends here, and with
    /// -1, what was refused of this row's.
    Weights([u128; 2]),
    Bad(String),
    Rejected(Rejection),
    /// The row is admitted, but the one that it replaces is in a window that has closed.
    ReplacesLateRow,
}

impl Finding {
    pub fn out_of_range(time: i64) -> Self {
        Self::Bad(format!(
            "the time {time} (in time units) is in a window that cannot be represented; check the time, or use smaller \
             windows"
        ))
    }
}

pub fn add_weight(weights: &mut [u128; 2], diff: isize) {
    weights[usize::from(diff < 0)] += diff.unsigned_abs() as u128;
}

/// While all the positive and all the negative diffs each add up to an `i64`, no count can overflow.
pub fn fits(weights: [u128; 2]) -> bool {
    weights.iter().all(|&weight| weight <= i64::MAX as u128)
}

/// How an input's rows become changes.
#[derive(Clone, Copy)]
pub enum Admission {
    Trusted,
    Checked,
    /// So many cells at the end of a row are its identity. A row with a negative diff is a delete, and has no others.
    Upsert(usize),
    /// As `Upsert`, for change events. A row may be partial, and has a [`Stamp`] after its identity.
    Events(usize),
}

impl Admission {
    pub fn new(args: &RunArgs, outline: &Outline, has_events: bool) -> Self {
        match outline.identity.len() {
            0 if outline.has_diff && args.checks_diffs() => Self::Checked,
            0 => Self::Trusted,
            width if has_events => Self::Events(width),
            width => Self::Upsert(width),
        }
    }
}

/// What decides which of an input's changes are late.
#[derive(Clone)]
struct Deadline<'s> {
    watermark: Watermark<'s, u64>,
    /// Without them, every change below the watermark is late.
    windows: Option<Windows>,
}

impl<'s> Deadline<'s> {
    /// A change below this watermark reaches no window.
    fn cutoff(&self) -> Watermark<'s, u64> {
        self.windows.as_ref().map_or_else(|| self.watermark.clone(), |windows| windows.earliest_open(&self.watermark))
    }
}

pub struct Intake<'s> {
    /// Each input's rows as they were read.
    offered: Vec<(Rows<'s>, Admission)>,
    findings: Vec<Rows<'s, (Origin, Finding)>>,
    /// How the input that was taken last was admitted.
    taken: (Admission, Option<Deadline<'s>>),
    /// Only with `--state`.
    pub(super) journals: Option<Journals<'s>>,
    sources: Option<Sources<'s>>,
    /// The watermark that follows the rows, if the job has one.
    pub(super) following: Option<Watermark<'s, u64>>,
    /// Each window as it closes, if the job has windows.
    pub(super) closed: Option<Rows<'s, Record>>,
    /// Set by a job in which a tie must stop the run.
    pub(super) ties: Option<Ties<'s>>,
}

impl<'s> Intake<'s> {
    pub fn new(
        offered: Vec<(Rows<'s>, Admission)>,
        findings: Vec<Rows<'s, (Origin, Finding)>>,
        journals: Option<Journals<'s>>,
    ) -> Self {
        let taken = (Admission::Trusted, None);
        Self { offered, findings, taken, journals, sources: None, following: None, closed: None, ties: None }
    }

    /// Ends the building of the dataflow.
    pub fn into_findings(self) -> Vec<Rows<'s, (Origin, Finding)>> {
        self.journals.into_iter().for_each(Journals::complete);
        self.findings
    }

    /// Has the slowest of these sources hold the watermark back.
    pub fn follow(&mut self, sources: Sources<'s>) {
        self.sources = Some(sources);
    }

    /// The watermark of the next input's rows, as they were read.
    pub fn watermark(&mut self, lateness: Lateness) -> Watermark<'s, u64> {
        let rows = &self.offered[0].0;
        let watermark = match (&self.journals, self.sources.take()) {
            (Some(journals), sources) => journals.watermark(rows, lateness, sources),
            (None, Some(Sources { open, times })) => {
                rows.watermark(lateness.clone())
                    .held_by_slowest(&lateness, open, times, concatenate(rows.scope(), []))
                    .0
            }
            (None, None) => rows.watermark(lateness),
        };
        self.following.insert(watermark).clone()
    }

    /// For a job that rejects all of the next input's retractions, and whose result depends on the order of its rows.
    pub fn append_only(&mut self) {
        // The operators would let a retraction cancel a row of its own logical time, and so of its own batch.
        let (inserts, retractions) = self.offered[0].0.inner.clone().ok_err(|(row, time, diff)| match diff < 0 {
            true => Err(((row, Rejection::Retraction), time, diff)),
            false => Ok((row, time, diff)),
        });
        self.offered[0] = (Rows::new(inserts), Admission::Trusted);
        let retractions = Rows::new(retractions);
        self.report(retractions.clone());
        self.unweigh(retractions);
        self.next_journals().into_iter().for_each(|journals| journals.is_ordered = true);
    }

    /// Rewrites the next input's rows before they are checked or upserted. An error is the reason for a bad row.
    /// `rewrite` sees the cells of the schema and no others, and must keep the origin.
    pub fn refine(&mut self, mut rewrite: impl FnMut(Row) -> Result<Row, String> + 'static) {
        let (rows, admission) = self.offered.remove(0);
        let hidden = match admission {
            Admission::Trusted | Admission::Checked => 0,
            Admission::Upsert(width) => width,
            Admission::Events(width) => width + Stamp::CELLS,
        };
        let (refined, bad) = rows.inner.ok_err(move |(mut row, time, diff)| {
            if diff < 0 && hidden > 0 {
                return Ok((row, time, diff));
            }
            let Values { cells, origin } = &mut row.1.1;
            let (identity, origin): (Vec<_>, _) = (cells.drain(cells.len() - hidden..).collect(), *origin);
            match rewrite(row) {
                Ok(mut row) => {
                    row.1.1.cells.extend(identity);
                    Ok((row, time, diff))
                }
                Err(reason) => Err(((origin, Finding::Bad(reason)), time, 1)),
            }
        });
        self.offered.insert(0, (Rows::new(refined), admission));
        self.findings.push(Rows::new(bad));
    }

    /// Takes the next input, in the order in which the job opened them. A change below `watermark` is late.
    pub fn next_input(&mut self, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        self.admit(watermark.map(|watermark| Deadline { watermark: watermark.clone(), windows: None }))
    }

    /// As [`Self::next_input`], but a change is late only for those of its `windows` that `watermark` has closed.
    pub fn next_input_to(&mut self, windows: &Windows, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        self.admit(watermark.map(|watermark| Deadline { watermark: watermark.clone(), windows: Some(windows.clone()) }))
    }

    fn admit(&mut self, deadline: Option<Deadline<'s>>) -> Rows<'s> {
        let admitted = match self.offered[0].clone() {
            (rows, Admission::Trusted) => {
                let changes = self.changes(rows, deadline.as_ref());
                self.trust(changes, deadline.as_ref())
            }
            (rows, Admission::Checked) => {
                let changes = self.changes(rows, deadline.as_ref());
                self.check(changes, deadline.as_ref())
            }
            (rows, Admission::Upsert(width)) => {
                let log = self.upsert_log(offers(rows, width), width);
                self.upsert(log, deadline.as_ref())
            }
            (rows, Admission::Events(width)) => {
                let (offers, truncates) = event_offers(rows, width);
                let log = self.upsert_log(offers, width).truncated_where(truncates, covers).merged_by(Live::merge);
                self.upsert(log, deadline.as_ref())
            }
        };
        self.taken = (self.offered.remove(0).1, deadline);
        admitted
    }

    /// The records of a job with windows: those `standing` if it shows them, or else the `closed`. With an `expiry`, a
    /// state keeps the closed ones in place of their rows.
    pub fn window_records(
        &mut self,
        standing: Option<Rows<'s, Record>>,
        closed: Rows<'s, Record>,
        expiry: Option<Expiry<'s>>,
    ) -> Rows<'s, Record> {
        self.closed = Some(closed.clone());
        let Some((journals, expiry)) = self.journals.as_mut().zip(expiry) else { return standing.unwrap_or(closed) };
        let kept = journals.keep_closed(closed.clone(), expiry);
        match standing {
            Some(standing) => standing.concat(closed.negate()).concat(kept),
            None => kept,
        }
    }

    /// Reports what the job turned away of the input that was taken last.
    pub fn reject(&mut self, rejected: Rows<'s, (Row, Rejection)>) {
        match self.taken.clone() {
            (Admission::Trusted | Admission::Checked, deadline) => {
                self.report(rejected.clone());
                let late = rejected.clone().flat_map(|(row, why)| (why == Rejection::Late).then_some(row));
                self.unweigh(rejected.filter(|(_, why)| *why != Rejection::Late));
                // A late change that is in an open window too still counts there.
                deadline
                    .into_iter()
                    .for_each(|deadline| self.unweigh(late.clone().on_time(&deadline.cutoff()).rejected));
            }
            // The upsert has reported the late changes, since only it knows which of them retracts a row.
            (_, Some(_)) => self.report(rejected.filter(|(_, why)| *why != Rejection::Late)),
            (_, None) => self.report(rejected),
        }
    }

    fn report(&mut self, rejected: Rows<'s, (Row, Rejection)>) {
        self.findings.push(rejected.map(|((_, (_, values)), why)| (values.origin, Finding::Rejected(why))));
    }

    /// Takes back the weights of changes that reach no result.
    fn unweigh(&mut self, refused: Rows<'s, (Row, Rejection)>) {
        self.findings.push(Rows::new(refused.inner.map(|(((_, (_, values)), _), time, diff)| {
            let mut weights = [0; 2];
            add_weight(&mut weights, diff);
            ((values.origin, Finding::Weights(weights)), time, -1)
        })));
    }

    fn next_journals(&mut self) -> Option<&mut InputJournals<'s>> {
        let inputs = &mut self.journals.as_mut()?.inputs;
        let taken = inputs.len() - self.offered.len();
        inputs.get_mut(taken)
    }

    /// Those that `rows` stand for, which are not the rows themselves if they are a snapshot.
    fn changes(&mut self, rows: Rows<'s>, deadline: Option<&Deadline<'s>>) -> Rows<'s> {
        self.next_journals()
            .into_iter()
            .fold(rows, |rows, journals| journals.changes(rows, || deadline.map(Deadline::cutoff)))
    }

    /// The job itself reports the late rows. Those that reach no window are only kept out of the state.
    fn trust(&mut self, rows: Rows<'s>, deadline: Option<&Deadline<'s>>) -> Rows<'s> {
        let Some(journals) = self.next_journals() else { return rows };
        journals.record(deadline.map_or(rows.clone(), |deadline| rows.clone().on_time(&deadline.cutoff()).rows));
        rows.concat(journals.replayed())
    }

    /// A change that is late for only some of its windows passes, and the job reports it.
    fn check(&mut self, rows: Rows<'s>, deadline: Option<&Deadline<'s>>) -> Rows<'s> {
        let rows = self.next_journals().into_iter().fold(rows, |rows, journals| rows.concat(journals.replayed()));
        let rows = rows.map(|(key, (time, values))| (key, (time, InOrder(values.origin, values))));
        let checked = match deadline {
            Some(deadline) => rows.checked_with(&deadline.cutoff()),
            None => rows.checked(),
        };
        let windows = deadline.and_then(|deadline| deadline.windows.clone());
        let rejected = checked.rejected.map(move |((key, (time, InOrder(_, values))), why)| {
            let is_between = why == Rejection::Late && windows.as_ref().is_some_and(|windows| !windows.contains(time));
            ((key, (time, values)), if is_between { Rejection::BetweenWindows } else { why })
        });
        self.report(rejected.clone());
        self.unweigh(rejected);
        let admitted = checked.rows.map(|(key, (time, InOrder(_, values)))| (key, (time, values)));
        self.next_journals().into_iter().for_each(|journals| journals.record(admitted.clone()));
        admitted
    }

    fn upsert_log(&mut self, offers: Offers<'s>, width: usize) -> UpsertLog<'s, u64, Identity, Live> {
        let Some(journals) = self.next_journals() else { return UpsertLog::new(offers) };
        let stored = journals.replayed_upserts(width);
        let gone = journals.gone(stored.clone(), || offers.clone().map(|(identity, ..)| identity));
        let deletes = gone.map(|gone| gone.map(|identity| (identity, Origin::STORED.into(), None)));
        let replayed = stored.map(|(identity, live)| (identity, 0, Some(live)));
        UpsertLog::new(offers.concatenate(deletes.into_iter().chain([replayed])))
    }

    fn upsert(&mut self, log: UpsertLog<'s, u64, Identity, Live>, deadline: Option<&Deadline<'s>>) -> Rows<'s> {
        let upserted = match deadline.cloned() {
            Some(Deadline { watermark, windows }) => {
                log.upsert_by(&watermark, move |Live { row: (_, (time, _)), .. }, level| {
                    windows.as_ref().map_or(*time < level || level == i64::MAX, |windows| windows.is_late(*time, level))
                })
            }
            None => log.upsert(),
        };
        let findings = upserted.rejected.inner.map(|(((_, number, _), why), time, diff)| {
            let finding = match why {
                _ if diff < 0 => Finding::ReplacesLateRow,
                Rejection::Incomplete => Finding::Bad(format!(
                    "a value is {UNAVAILABLE}, and no earlier row of this key has it; start from a snapshot, or set \
                     REPLICA IDENTITY FULL on the table"
                )),
                _ => Finding::Rejected(why),
            };
            ((number.into(), finding), time, 1)
        });
        self.findings.push(findings.as_collection());
        // The job takes the late changes too, for those of their windows that are open.
        let table = upserted.rows.concat(upserted.withheld);
        let Some(journals) = self.next_journals() else { return table.map(|(_, live)| live.row) };
        journals.record_upserts(table.clone());
        let rows = table.map(|(_, live)| live.row);
        if deadline.is_none() {
            return rows;
        }
        // A replay of the table would put late rows in sessions that never had them, and leave out rows that stayed.
        let rows = journals.fresh(rows);
        self.trust(rows, deadline)
    }
}

/// Matches as its values do, but sorts by origin, so that of two retractions of one row the later one is blamed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct InOrder(Origin, Values);

impl Hash for InOrder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.1.hash(state);
    }
}
