//! The first steps of a job's dataflow: applying upserts, checking retractions, and gathering what is turned away.

use std::hash::{Hash, Hasher};

use recant::UpsertLog;
use recant::differential_dataflow::collection::concatenate;
use recant::differential_dataflow::{AsCollection, VecCollection};
use recant::prelude::*;
use recant::timely::dataflow::operators::core::OkErr;
use recant::timely::dataflow::operators::vec::Map;
use serde::{Deserialize, Serialize};

use super::args::RunArgs;
use super::journals::{Expiry, InputJournals, Journals, Sources};
use crate::input::{Outline, UNAVAILABLE, complete};
use crate::list;
use crate::row::{Cell, Origin, Record, Row, Values};

pub type Rows<'s, D = Row> = VecCollection<'s, u64, D>;

/// Something to report about a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Finding {
    /// What the positive and the negative diffs add up to in the block that starts with this row.
    Weights([u128; 2]),
    Bad(String),
    Rejected(Rejection),
    /// The row is admitted, but the one that it replaces is too late to be retracted.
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
    /// So many cells at the end of a row are its identity.
    Upsert(usize),
    /// As `Upsert`, for change events. A row may be partial. One with a negative diff is a delete, which has only its
    /// identity, or a truncate, which has no cells.
    Events(usize),
}

impl Admission {
    pub fn new(args: &RunArgs, outline: &Outline, has_events: bool) -> Self {
        let width = list::items(&args.input.upsert).count();
        match outline {
            Outline { has_identity: true, .. } if has_events => Self::Events(width),
            Outline { has_identity: true, .. } => Self::Upsert(width),
            Outline { has_diff: true, .. } if args.checks_diffs() => Self::Checked,
            _ => Self::Trusted,
        }
    }
}

pub struct Intake<'s> {
    /// Each input's rows as they were read.
    offered: Vec<(Rows<'s>, Admission)>,
    findings: Vec<Rows<'s, (Origin, Finding)>>,
    /// Only with `--state`.
    pub(super) journals: Option<Journals<'s>>,
    sources: Option<Sources<'s>>,
    /// The watermark that follows the rows, if the job has one.
    pub(super) following: Option<Watermark<'s, u64>>,
    /// Each window as it closes, if the job has windows.
    pub(super) closed: Option<Rows<'s, Record>>,
}

impl<'s> Intake<'s> {
    pub fn new(
        offered: Vec<(Rows<'s>, Admission)>,
        findings: Vec<Rows<'s, (Origin, Finding)>>,
        journals: Option<Journals<'s>>,
    ) -> Self {
        Self { offered, findings, journals, sources: None, following: None, closed: None }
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

    /// Each of `holds` is the event time that the slowest source has reached. It stands until a later logical time has
    /// another, and `i64::MAX` holds nothing.
    #[cfg(feature = "serve")]
    #[allow(dead_code)]
    pub fn hold(&mut self, holds: Rows<'s, i64>) {
        self.follow(Sources { times: concatenate(holds.scope(), []), open: holds.map(|time| (0, time)) });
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
        self.offered[0].1 = Admission::Trusted;
        self.next_journals().into_iter().for_each(|journals| journals.is_ordered = true);
    }

    /// Rewrites the next input's rows before they are checked or upserted. An error is the reason for a bad row.
    /// `rewrite` sees the cells of the schema and no others, and must keep the origin.
    pub fn refine(&mut self, mut rewrite: impl FnMut(Row) -> Result<Row, String> + 'static) {
        let (rows, admission) = self.offered.remove(0);
        let hidden = if let Admission::Upsert(width) | Admission::Events(width) = admission { width } else { 0 };
        let (refined, bad) = rows.inner.ok_err(move |(mut row, time, diff)| {
            if diff < 0 && matches!(admission, Admission::Events(_)) {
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

    /// Takes the next input, in the order in which the job opened them.
    pub fn next_input(&mut self, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let admitted = match self.offered[0].clone() {
            (rows, Admission::Trusted) => self.trust(rows, watermark),
            (rows, Admission::Checked) => self.check(rows, watermark),
            (rows, Admission::Upsert(width)) => {
                let log = self.upsert_log(rows, width);
                self.upsert(log, watermark)
            }
            (rows, Admission::Events(width)) => {
                let (rows, truncates) = rows.inner.ok_err(|(row, time, diff)| match &row.1.1 {
                    Values { cells, origin } if cells.is_empty() => Err((u64::from(*origin), time, 1)),
                    _ => Ok((row, time, diff)),
                });
                let log = self.upsert_log(Rows::new(rows), width);
                self.upsert(log.truncated_at(Rows::new(truncates)).completed_by(complete), watermark)
            }
        };
        self.offered.remove(0);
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

    pub fn reject(&mut self, rejected: Rows<'s, (Row, Rejection)>) {
        self.findings.push(rejected.map(|((_, (_, values)), why)| (values.origin, Finding::Rejected(why))));
    }

    fn next_journals(&mut self) -> Option<&mut InputJournals<'s>> {
        let inputs = &mut self.journals.as_mut()?.inputs;
        let taken = inputs.len() - self.offered.len();
        inputs.get_mut(taken)
    }

    /// The job itself reports the late rows. They are only kept out of the state, whose replay would admit them.
    fn trust(&mut self, rows: Rows<'s>, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let Some(journals) = self.next_journals() else { return rows };
        journals.record(watermark.map_or(rows.clone(), |watermark| rows.clone().on_time(watermark).rows));
        rows.concat(journals.replayed())
    }

    fn check(&mut self, rows: Rows<'s>, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let rows = self.next_journals().into_iter().fold(rows, |rows, journals| rows.concat(journals.replayed()));
        let rows = rows.map(|(key, (time, values))| (key, (time, InOrder(values.origin, values))));
        let checked = match watermark {
            Some(watermark) => rows.checked_with(watermark),
            None => rows.checked(),
        };
        self.findings
            .push(checked.rejected.map(|((_, (_, InOrder(origin, _))), why)| (origin, Finding::Rejected(why))));
        let admitted = checked.rows.map(|(key, (time, InOrder(_, values)))| (key, (time, values)));
        self.next_journals().into_iter().for_each(|journals| journals.record(admitted.clone()));
        admitted
    }

    fn upsert_log(&mut self, rows: Rows<'s>, width: usize) -> UpsertLog<'s, u64, Identity, Row> {
        let replayed = self.next_journals().map(|journals| journals.replayed_upserts());
        let replayed = replayed.map(|held| held.map(|(identity, row)| (identity, 0, Some(row))));
        UpsertLog::new(replayed.into_iter().fold(offers(rows, width), Rows::concat))
    }

    fn upsert(&mut self, log: UpsertLog<'s, u64, Identity, Row>, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let upserted = match watermark {
            Some(watermark) => log.upsert_with(watermark),
            None => log.upsert(),
        };
        let findings = upserted.rejected.clone().inner.map(|(((_, number, _), why), time, diff)| {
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
        let admitted = upserted.rows.clone().map(|(_, row)| row);
        let Some(journals) = self.next_journals() else { return admitted };

        // A row that is too late to be retracted stays admitted, though its identity no longer holds it.
        let released = upserted.rejected.inner.flat_map(|(((identity, _, row), _), time, diff)| {
            row.filter(|_| diff < 0).map(|row| ((identity, row), time, diff))
        });
        journals.record_upserts(upserted.rows.concat(released.as_collection()));
        if watermark.is_none() {
            return admitted;
        }
        journals.record(admitted.clone());
        journals.fresh(admitted).concat(journals.replayed())
    }
}

type Identity = Vec<Cell>;

/// Splits the last `width` cells off each row as its identity. A negative diff deletes.
fn offers(rows: Rows<'_>, width: usize) -> Rows<'_, (Identity, u64, Option<Row>)> {
    Rows::new(rows.inner.map(move |((key, (at, mut values)), time, diff)| {
        let identity = values.cells.drain(values.cells.len() - width..).collect();
        ((identity, values.origin.into(), (diff > 0).then_some((key, (at, values)))), time, 1)
    }))
}

/// Matches as its values do, but sorts by origin, so that of two retractions of one row the later one is blamed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct InOrder(Origin, Values);

impl Hash for InOrder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.1.hash(state);
    }
}
