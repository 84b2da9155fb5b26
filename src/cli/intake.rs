//! The first steps of a job's dataflow: applying upserts, checking retractions, and gathering what is turned away.

use std::hash::{Hash, Hasher};

use recant::UpsertLog;
use recant::differential_dataflow::{AsCollection, VecCollection};
use recant::prelude::*;
use recant::timely::dataflow::operators::core::OkErr;
use recant::timely::dataflow::operators::vec::Map;
use serde::{Deserialize, Serialize};

use crate::input::{UNAVAILABLE, complete};
use crate::row::{Cell, Origin, Row, Values};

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

pub struct Intake<'s> {
    /// Each input's rows as they were read.
    offered: Vec<(Rows<'s>, Admission)>,
    pub findings: Vec<Rows<'s, (Origin, Finding)>>,
}

impl<'s> Intake<'s> {
    pub fn new(offered: Vec<(Rows<'s>, Admission)>, findings: Vec<Rows<'s, (Origin, Finding)>>) -> Self {
        Self { offered, findings }
    }

    /// The watermark of the next input's rows, as they were read.
    pub fn watermark(&self, lateness: Lateness) -> Watermark<'s, u64> {
        self.offered[0].0.watermark(lateness)
    }

    /// Leaves the next input's retractions to a job that rejects them all.
    pub fn skip_check(&mut self) {
        self.offered[0].1 = Admission::Trusted;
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
        match self.offered.remove(0) {
            (rows, Admission::Trusted) => rows,
            (rows, Admission::Checked) => self.check(rows, watermark),
            (rows, Admission::Upsert(width)) => self.upsert(UpsertLog::new(offers(rows, width)), watermark),
            (rows, Admission::Events(width)) => {
                let (rows, truncates) = rows.inner.ok_err(|(row, time, diff)| match &row.1.1 {
                    Values { cells, origin } if cells.is_empty() => Err((u64::from(*origin), time, 1)),
                    _ => Ok((row, time, diff)),
                });
                let log = UpsertLog::new(offers(Rows::new(rows), width));
                self.upsert(log.truncated_at(Rows::new(truncates)).completed_by(complete), watermark)
            }
        }
    }

    pub fn reject(&mut self, rejected: Rows<'s, (Row, Rejection)>) {
        self.findings.push(rejected.map(|((_, (_, values)), why)| (values.origin, Finding::Rejected(why))));
    }

    fn check(&mut self, rows: Rows<'s>, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let rows = rows.map(|(key, (time, values))| (key, (time, InOrder(values.origin, values))));
        let checked = match watermark {
            Some(watermark) => rows.checked_with(watermark),
            None => rows.checked(),
        };
        self.findings
            .push(checked.rejected.map(|((_, (_, InOrder(origin, _))), why)| (origin, Finding::Rejected(why))));
        checked.rows.map(|(key, (time, InOrder(_, values)))| (key, (time, values)))
    }

    fn upsert(&mut self, log: UpsertLog<'s, u64, Identity, Row>, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let upserted = match watermark {
            Some(watermark) => log.upsert_with(watermark),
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
        upserted.rows.map(|(_, row)| row)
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
